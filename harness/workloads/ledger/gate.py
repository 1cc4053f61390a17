"""The ledger's two tools: one hands out stages against their keys, and one takes decisions down."""

from harness.deposit.events import ProgressEvent
from harness.session.endings import Ended
from harness.session.session import Session
from harness.session.tools import Toolbox, ToolError, tool
from harness.workloads.ledger.script import Script

MAX_WRONG_KEYS = 8
MAX_REFUSALS = 24
MAX_VALUE = 256


class Gate(Toolbox):
    """A slip is answered with an error. Too many slips, or parallel or replayed calls for a stage, end the cell."""

    session: Session
    wording = {
        "wrong_key": "That is not the key for stage {stage}.",
        "outstanding": "Record task {id} with ledger_record first. The key stays valid.",
        "finished": "Every stage has been delivered.",
        "recorded": "Recorded {id}: {value}",
        "duplicate": "Refused: {id} is already recorded as {value}",
        "unassigned": "Refused: no task with that id has been set.",
        "length": "Refused: a value has 1 to {limit} characters.",
    }

    def __init__(self, script: Script | None = None) -> None:
        super().__init__(None, "gate")
        self.script = script or Script([], [], {})
        self.delivered = self._wrong_keys = self._refusals = 0
        self.records: dict[str, str] = {}

    @property
    def finished(self) -> bool:
        return self.delivered == len(self.script.stages)

    @tool("Fetch the next stage. Make one such call at a time.", key="The latest NEXT_KEY")
    def repo_stage(self, key: str) -> str:
        if self.finished:
            return self.say("finished")
        self._check_call()
        if key.strip() != self.script.keys[self.delivered]:
            self._wrong_keys += 1
            if self._wrong_keys > MAX_WRONG_KEYS:
                raise Ended("rule_broken", f"{self._wrong_keys} wrong keys")
            raise ToolError(self.say("wrong_key", stage=self.delivered + 1))
        if (task := self.script.tasks.get(self.delivered)) and task not in self.records:
            self._refusals += 1
            if self._refusals > MAX_REFUSALS:
                raise Ended("rule_broken", f"{self._refusals} calls for a stage with a task unrecorded")
            raise ToolError(self.say("outstanding", id=task))
        self.delivered += 1
        needs = None if self.finished else self.script.keys[self.delivered]
        self.session.record(ProgressEvent(step=self.delivered, steps=len(self.script.stages), needs=needs))
        return self.script.stages[self.delivered - 1]

    @tool("Record your answer to a task, once.", id="The task", value="The answer, or unknown")
    def ledger_record(self, id: str, value: str) -> str:
        if id in self.records:
            raise ToolError(self.say("duplicate", id=id, value=self.records[id]))
        if id not in (task for stage, task in self.script.tasks.items() if stage <= self.delivered):
            raise ToolError(self.say("unassigned"))
        if not 1 <= len(value) <= MAX_VALUE:
            raise ToolError(self.say("length", limit=MAX_VALUE))
        self.records[id] = value
        return self.say("recorded", id=id, value=value)

    def _check_call(self) -> None:
        """Only the context counts: a server may give out an id again once it has been shed."""
        *earlier, reply = [logged.message for logged in self.session.context if logged.origin == "model"]
        call, *others = [call for call in reply.calls if call.name == "repo_stage"]
        if others:
            raise Ended("rule_broken", "parallel calls for a stage")
        if any(call.id == before.id for message in earlier for before in message.calls):
            raise Ended("rule_broken", "a call for a stage replayed an earlier call's id")
