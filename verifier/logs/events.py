"""Check 10: one attempt's event log, replayed against the lock, the launch log and the spend journal."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from verifier.faults import Problem, explain, quote
from verifier.integrity.auxiliary import AuxiliaryCell
from verifier.integrity.bag import Bag
from verifier.integrity.launches import GRADED, LaunchedAttempt
from verifier.integrity.plan import PlannedCell
from verifier.integrity.trees import MAX_FILE_BYTES, MIB
from verifier.logs.arms import LockedArm
from verifier.logs.spend import SPEND, Cost, JournalCall, cost_of_usage, take_call
from verifier.logs.stored import StoredTexts
from verifier.values import (
    NULL,
    Object,
    digest,
    nearly_equal,
    need,
    parse_arguments,
    parse_object,
    parse_versioned,
    remembered,
    same,
    sha256,
)

_ORIGINS = ("system", "prompt", "model", "tool", "notice", "reminder", "side", "agent")
_WITHOUT_HANDLER = (
    "memory",
    "surfacing",
    "ranking",
    "evidence",
    "source",
    "reuse",
    "recorded",
    "check",
    "steer",
)
_OF_A_MEMORY_SYSTEM = ("ingest", "share", "retrieval")
_SERVED_FIELD = {"judge": "judge_served", "memory": "memory_served", "embedder": "memory_served"}
_NEED_SESSION = ("message", "request", "tool", "tools", "edit")

_parse_event = remembered(parse_object)

Breaches = Iterator[tuple[int, str]]
"""Each line of a log that breaks a rule, by its number from 1, and how. So `events[number]` is the next event."""


@dataclass
class CellLog:
    """One attempt's events, with all that a rule may hold them against."""

    attempt: LaunchedAttempt
    cell: PlannedCell
    arm: LockedArm
    events: list[Object]
    unchecked: Counter[str]  # How often each thing had to be taken on trust, over the whole deposit.
    auxiliary: AuxiliaryCell | None

    @property
    def kind(self) -> str:
        """`planned`, `ingest`, `trial` or `verdict`."""
        return self.auxiliary.kind if self.auxiliary else "planned"

    @property
    def judge(self) -> str:
        """The name of the judge that answers its calls with the purpose `judge`."""
        return self.auxiliary.judge if self.auxiliary and self.auxiliary.judge else "judge"

    def of(self, *kinds: str) -> list[tuple[int, Object]]:
        """The line and the event of each that has one of these types, in order. The log must have been read."""
        found: list[tuple[int, Object]] = []
        for kind in kinds:
            found += self._by_type.get(kind, ())
        return sorted(found) if len(kinds) > 1 else found

    @cached_property
    def _by_type(self) -> dict[str, list[tuple[int, Object]]]:
        by_type = defaultdict(list)
        for number, event in enumerate(self.events, 1):
            if type(kind := event.get("type")) is str:
                by_type[kind].append((number, event))
        return by_type

    def only_event(self, kind: str) -> tuple[int, Object]:
        """The line and the event of a type that the log must have once."""
        if len(found := self.of(kind)) != 1:
            raise Problem(f"has {len(found)} `{kind}` events, where it must have one")
        return found[0]


class LogReplay:
    """Rebuilds the context event by event. The method `on_TYPE` checks each event of that type.

    Each updates the state before it raises, so that one edit is one problem and not one at every later event.
    """

    def __init__(
        self, log: CellLog, calls: list[JournalCall], protocol_format: int, stored: StoredTexts
    ) -> None:
        self.log, self.attempt, self.cell, self.arm = log, log.attempt, log.cell, log.arm
        self.format = protocol_format
        self.stored, self.stored_characters = stored, 0
        self.unpaid, self.last_call = dict(enumerate(calls, 1)), len(calls)
        self.line = b""  # The bytes of the event in hand.
        self.session: str | None = None
        self.opening = b""  # The line digest of the `session` event.
        self.messages: dict[int, bytes] = {}  # Id to line digest.
        self.context: list[int] = []
        self.context_hash = hashlib.sha256()  # Grows with the context, so that no request hashes it anew.
        self.tool_calls: list[Object] = []  # Those of the model's last message that have not been run.
        self.served: set[tuple[str, str]] = set()  # As `LaunchedAttempt.served`.
        self.snapshot: str | None = None
        self.step = 0
        self.needed: str | None = None  # What the next message must state.

    def read(self, bag: Bag) -> None:
        """Fill in the log's events, and name each that breaks a rule. Raises if the file cannot be read to its end."""
        attempt, findings, path = self.attempt, bag.findings, f"{self.attempt.folder}/events.jsonl"
        for number, self.line, event in bag.lines(path, _parse_event):
            if number == 1 and event.get("type") == "cell":
                bag.decode(path, parse_versioned, self.line, number)  # It refuses an unknown format.
            self.log.events.append(event)
            try:
                self._check(event)
            except Exception as error:
                findings.problem(f"{path}: line {number}", explain(error))
            if self.stored_characters > MAX_FILE_BYTES:
                limit = f"the limit of {MAX_FILE_BYTES // MIB} MiB for one file"
                raise bag.refusal(path, f"its stored messages, written out, are past {limit}")
        ends = [(number, event["type"]) for number, event in self.log.of("cell", "end")]
        if ends != [(1, "cell"), (len(self.log.events), "end")]:
            findings.problem(path, "does not run from one `cell` event to one `end` event")
        if self.served != attempt.served:
            findings.problem(path, "the models that answered are not those that the launch log names")
        for number in self.unpaid:
            if not (attempt.state == "interrupted" and number == self.last_call):
                findings.problem(path, f"call {number} is in {SPEND}, but no event pays for it")

    def _check(self, event: Object) -> None:
        if type(kind := event.get("type")) is not str:
            raise Problem("the event has no `type`")
        if handler := _HANDLERS.get(kind):
            handler(self, event)
        elif kind in _OF_A_MEMORY_SYSTEM and "memory" in self.arm.channels:
            if event.get("channel") != "memory":
                raise Problem(f"the `{kind}` event is not of the channel `memory`")
        elif kind not in _WITHOUT_HANDLER:
            return  # A reader ignores the types that it does not know.
        if (session := event.get("session")) is None:
            if kind in _NEED_SESSION:
                raise Problem(f"a `{kind}` event stands outside any session")
        elif session != self.session:
            raise Problem(f"belongs to session {quote(session)}, which is not the one under way")
        if event.get("channel") is not None:
            if (channel := self.arm.channels.get(event["channel"])) is None:
                raise Problem(f"arm {self.cell.arm} has no channel {quote(event['channel'])} in the lock")
            for name, value in event.get("options", {}).items():
                if name not in channel or not same(channel[name], value):
                    raise Problem(f"the options of channel {event['channel']} are not those in the lock")

    def on_cell(self, event: Object) -> None:
        due = {"format": self.format, "cell": self.cell.id, "attempt": self.attempt.number}
        due |= {"plan": self.attempt.run["plan"], "arm": self.cell.arm, "arm_sha256": self.cell.arm_sha256}
        if wrong := [name for name in due if not same(event.get(name), due[name])]:
            details = (f"`{name}` is {quote(event.get(name))}, not {quote(due[name])}" for name in wrong)
            raise Problem(f"is not the log of the planned cell: {'; '.join(details)}")

    def on_session(self, event: Object) -> None:
        need(event, session=str, tools=list)
        self.session, self.opening = event["session"], _line_digest(self.line)
        self.tool_calls, self.step = [], 0
        self._set_context([])
        if self.arm.worker is None:
            raise Problem("an imported cell has a worker session")
        if not self.arm.has_tools(event["tools"], self.opening):
            raise Problem(f"offers a tool that arm {self.cell.arm} does not have in the lock")

    def on_tools(self, event: Object) -> None:
        need(event, tools=list)
        self.opening = _line_digest(self.line)
        self._set_context(self.context)
        locked = [*self.arm.tools.values(), *self._outside_agent("changes the tools")["tools"].values()]
        for schema in event["tools"]:
            if not any(same(schema, tool) for tool in locked):
                self._count_unlocked("tool schemas")

    def on_message(self, event: Object) -> None:
        need(event, id=int, role=str, origin=str)
        number, origin = event["id"], event["origin"]
        expected = next(reversed(self.messages), 0) + 1
        self.messages[number] = _line_digest(self.line)
        if not event.get("aside"):
            self.context.append(number)
            self.context_hash.update(self.messages[number])
            if origin == "model":
                self.tool_calls = list(event.get("calls") or ())
        needed, self.needed = self.needed, None
        if "stored" in event:
            # A copy, since other logs share what was parsed from this line.
            event = self.log.events[-1] = event | {"content": self.stored.text_of(event)}
            self.stored_characters += len(event["content"])
        if needed is not None and needed not in event["content"]:
            raise Problem("does not state what the `progress` event before it says the next step needs")
        for held in event.get("holds") or ():
            if type(held) is not int or not 0 < held < number:
                raise Problem("holds something other than earlier messages")
        if number != expected:
            raise Problem(f"is message {number}, where {expected} is next")
        if origin not in _ORIGINS:
            raise Problem(f"{quote(origin)} is not an origin")
        if origin == "prompt" and digest(event["content"]) not in self.cell.prompts_sha256:
            raise Problem("the prompt is not one that the lock plans for this cell")
        if origin == "system" and event["content"] != (self.arm.worker or {}).get("system"):
            agent = self._outside_agent("has a system message other than `worker.system`")
            if event["content"] not in agent["system"]:
                self._count_unlocked("system messages")
        if origin == "agent":
            self._outside_agent("adds a message of its own")
            self._count_unlocked("other messages")

    def on_edit(self, event: Object) -> None:
        need(event, remove=list, insert=list)
        removed = set(event["remove"])
        kept = [number for number in self.context if number not in removed]
        if event["insert"]:
            need(event, at=int)
            if not 0 <= event["at"] <= len(kept):
                raise Problem(f"inserts at {event['at']}, outside a context of {len(kept)} messages")
            kept[event["at"] : event["at"]] = event["insert"]
        sound = removed <= set(self.context) and len(set(kept)) == len(kept)
        self._set_context(kept)
        if not sound:
            raise Problem("removes a message that is not in the context, or inserts one that is")
        if event.get("channel") is None:
            self._outside_agent("edits the context through no channel")

    def on_request(self, event: Object) -> None:
        need(event, messages=int, sha256=str)
        side = event.get("ids")
        ids, rebuilt = (self.context, self.context_hash) if side is None else (side, self._hash(side))
        if event["messages"] != len(ids):
            raise Problem(f"the request counts {event['messages']} messages, but the log gives {len(ids)}")
        if event["sha256"] != rebuilt.hexdigest():
            raise Problem("the request's digest is not that of the messages in the log")

    def on_usage(self, event: Object) -> None:
        purpose = str(event.get("purpose"))
        other = self.arm.other_model(purpose, self.log.judge)
        model = other or self.arm.model or {}
        if event.get("served") is not None:
            self.served.add((_SERVED_FIELD[purpose] if other else "served", event["served"]))
        due = cost_of_usage(event, take_call(event, self.unpaid).reserved, model.get("prices"))
        billed = event.get("billed")
        if due.usd is not None and (billed or 0) > due.usd and not nearly_equal(billed, due.usd):
            due = Cost(due.tokens, billed)
            self.log.unchecked["calls whose cost is as `billed`, above what the frozen prices give"] += 1
        if not due.equals(stated := Cost(event["tokens"], event["usd"])):
            raise Problem(f"call {event['call']} cost {stated}, but its usage comes to {due}")
        if event.get("estimated") and (other or model["provider"] != "reference"):
            raise Problem("the counts are the reference worker's, but the protocol names another model")

    def on_charge(self, event: Object) -> None:
        take_call(event, self.unpaid)

    on_fault = on_ping = on_charge

    def on_hint(self, event: Object) -> None:
        scorer = self.arm.channels.get(event["channel"], {}).get("scorer")
        if scorer and event["scorer"] != scorer["kind"]:
            raise Problem(f"the scorer of channel {event['channel']} is not the one in the lock")

    def on_tool(self, event: Object) -> None:
        need(event, name=str, arguments=(dict, NULL))
        name = event["name"]
        for index, call in enumerate(self.tool_calls):
            named = (call["id"], call["name"]) == (event["call_id"], name)
            if named and same(parse_arguments(call["arguments"]), event["arguments"]):
                del self.tool_calls[index]
                return
        raise Problem(f"the use of tool {quote(name)} repeats no open call in the model's last message")

    def on_progress(self, event: Object) -> None:
        need(event, step=int, steps=int, needs=(str, NULL))
        expected = self.step + 1
        self.step, self.needed = event["step"], event["needs"]
        if self.step != expected or self.step > event["steps"]:
            raise Problem(f"is step {self.step} of {event['steps']}, where {expected} is next")

    def on_file(self, event: Object) -> None:
        need(event, path=str, sha256=(str, NULL), content=(str, NULL))
        content = event["content"]
        if event["sha256"] != (None if content is None else sha256(content.encode(errors="surrogatepass"))):
            raise Problem(f"the content of {quote(event['path'])} does not have the digest beside it")

    def on_snapshot(self, event: Object) -> None:
        need(event, action=str, sha256=str)
        if event["action"] == "take":
            self.snapshot = event["sha256"]
        elif event["sha256"] != self.snapshot:
            raise Problem("forks from a work tree that is not the snapshot")

    def on_audit(self, event: Object) -> None:
        if "skipped" in event:
            need(event, skipped=list)
        if event.get("found") and self.attempt.state in GRADED:
            raise Problem("the audit found gold within the worker's reach, yet the attempt was graded")

    def on_observation(self, event: Object) -> None:
        need(event, name=str)
        if self.arm.worker is not None:
            raise Problem("an imported value stands in a cell that was run")

    def on_end(self, event: Object) -> None:
        if (state := event.get("state")) != self.attempt.state:
            raise Problem(f"ends as {quote(state)}, but as {self.attempt.state!r} in the launch log")

    def _outside_agent(self, deed: str) -> Object:
        """The arm's outside agent, which alone may do the deed."""
        if self.arm.agent is None:
            raise Problem(f"{deed}, as only an outside agent may, and the lock has none")
        return self.arm.agent

    def _count_unlocked(self, what: str) -> None:
        text = f"arm {self.cell.arm}: its agent wrote text that is not in the lock, as {what}"
        self.log.unchecked[text] += 1

    def _set_context(self, ids: list[int]) -> None:
        self.context, self.context_hash = ids, self._hash(ids)

    def _hash(self, ids: list[int]) -> "hashlib._Hash":
        if not all(number in self.messages for number in ids):
            raise Problem("names a message that the log does not hold")
        return hashlib.sha256(self.opening + b"".join(self.messages[number] for number in ids))


@remembered
def _line_digest(line: bytes) -> bytes:
    return sha256(line).encode()


_HANDLERS = {name.removeprefix("on_"): on for name, on in vars(LogReplay).items() if name.startswith("on_")}
