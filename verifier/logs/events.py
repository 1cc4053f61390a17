"""One attempt's event log, replayed against the lock: what the worker was shown, and what it did."""

import hashlib
from collections.abc import Callable

from verifier.faults import Fault, brief, explain
from verifier.integrity.bag import Bag
from verifier.integrity.launches import GRADED, Attempt
from verifier.logs.arms import Arm
from verifier.logs.spend import Account, Call
from verifier.values import NULL, Object, digest, need, parse_arguments, parse_versioned, same, sha256

_ORIGINS = ("system", "prompt", "model", "tool", "notice", "reminder", "side", "agent")
_AS_LOGGED = ("memory", "surfacing", "ranking", "evidence", "reuse", "recorded", "check")
_NEED_SESSION = ("message", "request", "tool", "tools", "edit")


def read_events(bag: Bag, attempt: Attempt, cell: Object, arm: Arm, calls: list[Call]) -> list[Object]:
    """Read a log, and name each event that breaks a rule. Raises if the log cannot be read to its end."""
    path = f"{attempt.folder}/events.jsonl"
    account = Account(calls, arm.model and arm.model.get("prices"), arm.judge)
    replay = Replay(attempt, cell, arm, account)
    events = []
    for number, line, event in bag.lines(path):
        if number == 1 and event.get("type") == "cell":
            bag.decode(path, parse_versioned, line, number)
        events.append(event)
        try:
            replay.step(event, line)
        except Exception as error:
            bag.findings.problem(f"{path}: line {number}", explain(error))
    kinds = [event.get("type") for event in events]
    if kinds[:1] != ["cell"] or kinds[-1] != "end" or kinds.count("cell") + kinds.count("end") > 2:
        bag.findings.problem(path, "does not run from one `cell` event to one `end` event")
    if (replay.served, replay.judge_served) != (set(attempt.served), set(attempt.judge_served)):
        bag.findings.problem(path, "the models that answered are not those that the launch log names")
    replay.account.finish(attempt, path, bag.findings)
    return events


class Replay:
    """Rebuilds the context event by event. Handlers update the state first, so a fault is named once."""

    def __init__(self, attempt: Attempt, cell: Object, arm: Arm, account: Account) -> None:
        self.attempt, self.cell, self.arm, self.account = attempt, cell, arm, account
        self.session: str | None = None
        self.opening = b""  # The line digest of the `session` event.
        self.messages: dict[int, bytes] = {}  # Id to line digest.
        self.context: list[int] = []
        self.running = hashlib.sha256()  # Of the context, so that a request costs no more than a message.
        self.calls: list[Object] = []
        self.served: set[str] = set()
        self.judge_served: set[str] = set()
        self.snapshot: str | None = None
        self.step_reached = 0
        self.needed: str | None = None  # What the next message must state.

    def step(self, event: Object, line: bytes) -> None:
        if type(kind := event.get("type")) is not str:
            raise Fault("the event has no `type`")
        if handler := _HANDLERS.get(kind):
            handler(self, event, line)
        elif kind not in _AS_LOGGED:
            return
        if (session := event.get("session")) is None:
            if kind in _NEED_SESSION:
                raise Fault(f"a `{kind}` event stands outside any session")
        elif session != self.session:
            raise Fault(f"belongs to session {brief(session)}, which is not the one under way")
        if event.get("channel") is not None:
            self._channel(event)

    def _channel(self, event: Object) -> None:
        if (channel := self.arm.channels.get(event["channel"])) is None:
            raise Fault(f"arm {self.cell['arm']} has no channel {brief(event['channel'])} in the lock")
        for name, value in event.get("options", {}).items():
            if name not in channel or not same(channel[name], value):
                raise Fault(f"the options of channel {event['channel']} are not those in the lock")

    def _hint(self, event: Object, _: bytes) -> None:
        scorer = self.arm.channels.get(event["channel"], {}).get("scorer")
        if scorer and event["scorer"] != scorer["kind"]:
            raise Fault(f"the scorer of channel {event['channel']} is not the one in the lock")

    def _cell(self, event: Object, _: bytes) -> None:
        planned = {name: self.cell[name] for name in ("arm", "arm_sha256")}
        launched = {
            "cell": self.attempt.cell,
            "attempt": self.attempt.number,
            "plan": self.attempt.run["plan"],
        }
        wrong = [
            f"`{name}` is {brief(event.get(name))}, not {brief(value)}"
            for name, value in (launched | planned).items()
            if not same(event.get(name), value)
        ]
        if wrong:
            raise Fault(f"is not the log of the planned cell: {'; '.join(wrong)}")

    def _session(self, event: Object, line: bytes) -> None:
        need(event, session=str, tools=list)
        self.session, self.opening, self.calls = event["session"], sha256(line).encode(), []
        self._set_context([])
        self.step_reached = 0
        if self.arm.worker is None:
            raise Fault("an imported cell has a worker session")
        if not self.arm.offers(event["tools"], self.opening):
            raise Fault(f"offers a tool that arm {self.cell['arm']} does not have in the lock")

    def _tools(self, event: Object, line: bytes) -> None:
        need(event, tools=list)
        self.opening = sha256(line).encode()
        self._set_context(self.context)
        bound = [*self.arm.tools.values(), *self._agent("changes the tools")["tools"].values()]
        self.arm.unbound["tool schemas"] += sum(not any(same(s, b) for b in bound) for s in event["tools"])

    def _agent(self, deed: str) -> Object:
        if self.arm.agent is None:
            raise Fault(f"{deed}, as only an outside agent may, and the lock has none")
        return self.arm.agent

    def _message(self, event: Object, line: bytes) -> None:
        need(event, id=int, role=str, origin=str)
        number, origin = event["id"], event["origin"]
        expected = next(reversed(self.messages), 0) + 1
        self.messages[number] = sha256(line).encode()
        if not event.get("aside"):
            self.context.append(number)
            self.running.update(self.messages[number])
            if origin == "model":
                self.calls = list(event.get("calls") or ())
        needed, self.needed = self.needed, None
        if needed is not None and needed not in event["content"]:
            raise Fault("does not state what the `progress` event before it says the next step needs")
        if (holds := event.get("holds")) and not all(
            type(held) is int and 0 < held < number for held in holds
        ):
            raise Fault("holds something other than earlier messages")
        if number != expected:
            raise Fault(f"is message {number}, where {expected} is next")
        if origin not in _ORIGINS:
            raise Fault(f"{brief(origin)} is not an origin")
        if origin == "prompt" and digest(event["content"]) not in self.cell["prompts_sha256"]:
            raise Fault("the prompt is not one that the lock plans for this cell")
        if origin == "system" and event["content"] != (self.arm.worker or {}).get("system"):
            if self.arm.agent is None:
                raise Fault("the system message is not the protocol's `worker.system`")
            self.arm.unbound["system messages"] += event["content"] not in self.arm.agent["system"]
        if origin == "agent":
            self._agent("adds a message of its own")
            self.arm.unbound["other messages"] += 1

    def _edit(self, event: Object, _: bytes) -> None:
        need(event, remove=list, insert=list)
        removed = set(event["remove"])
        kept = [number for number in self.context if number not in removed]
        if event["insert"]:
            need(event, at=int)
            if not 0 <= event["at"] <= len(kept):
                raise Fault(f"inserts at {event['at']}, outside a context of {len(kept)} messages")
            kept[event["at"] : event["at"]] = event["insert"]
        sound = removed <= set(self.context) and len(set(kept)) == len(kept)
        self._set_context(kept)
        if not sound:
            raise Fault("removes a message that is not in the context, or inserts one that is")
        if event.get("channel") is None:
            self._agent("edits the context through no channel")

    def _set_context(self, ids: list[int]) -> None:
        self.context, self.running = ids, self._hash(ids)

    def _hash(self, ids: list[int]) -> "hashlib._Hash":
        if not all(number in self.messages for number in ids):
            raise Fault("names a message that the log does not hold")
        return hashlib.sha256(self.opening + b"".join(self.messages[number] for number in ids))

    def _request(self, event: Object, _: bytes) -> None:
        need(event, messages=int, sha256=str)
        side = event.get("ids")
        ids, rebuilt = (self.context, self.running) if side is None else (side, self._hash(side))
        if event["messages"] != len(ids):
            raise Fault(f"the request counts {event['messages']} messages, but the log gives {len(ids)}")
        if event["sha256"] != rebuilt.hexdigest():
            raise Fault("the request's digest is not that of the messages in the log")

    def _usage(self, event: Object, _: bytes) -> None:
        judged = self.account.is_judges(event)
        if event.get("served") is not None:
            (self.judge_served if judged else self.served).add(event["served"])
        self.account.charge(event)
        if event.get("estimated") and (judged or (self.arm.model or {})["provider"] != "reference"):
            raise Fault("the counts are the reference worker's, but the protocol names another model")

    def _fault(self, event: Object, _: bytes) -> None:
        self.account.charge(event)

    def _tool(self, event: Object, _: bytes) -> None:
        need(event, name=str, arguments=(dict, NULL))
        for index, call in enumerate(self.calls):
            named = (call["id"], call["name"]) == (event["call_id"], event["name"])
            if named and same(parse_arguments(call["arguments"]), event["arguments"]):
                del self.calls[index]
                return
        raise Fault(
            f"the use of tool {brief(event['name'])} repeats no open call in the model's last message"
        )

    def _progress(self, event: Object, _: bytes) -> None:
        need(event, step=int, steps=int, needs=(str, NULL))
        expected, self.step_reached, self.needed = self.step_reached + 1, event["step"], event["needs"]
        if not expected == event["step"] <= event["steps"]:
            raise Fault(f"is step {event['step']} of {event['steps']}, where {expected} is next")

    def _file(self, event: Object, _: bytes) -> None:
        need(event, path=str, sha256=(str, NULL), content=(str, NULL))
        content = event["content"]
        if event["sha256"] != (None if content is None else sha256(content.encode(errors="surrogatepass"))):
            raise Fault(f"the content of {brief(event['path'])} does not have the digest beside it")

    def _snapshot(self, event: Object, _: bytes) -> None:
        need(event, action=str, sha256=str)
        if event["action"] == "take":
            self.snapshot = event["sha256"]
        elif event["sha256"] != self.snapshot:
            raise Fault("forks from a work tree that is not the snapshot")

    def _audit(self, event: Object, _: bytes) -> None:
        if event.get("found") and self.attempt.state in GRADED:
            raise Fault("the audit found gold within the worker's reach, yet the attempt was graded")

    def _observation(self, event: Object, _: bytes) -> None:
        need(event, name=str)
        if self.arm.worker is not None:
            raise Fault("an imported value stands in a cell that was run")

    def _end(self, event: Object, _: bytes) -> None:
        if event.get("state") != self.attempt.state:
            raise Fault(
                f"ends as {brief(event.get('state'))}, but as {self.attempt.state!r} in the launch log"
            )


_HANDLERS: dict[str, Callable[[Replay, Object, bytes], None]] = {
    "cell": Replay._cell,
    "session": Replay._session,
    "message": Replay._message,
    "edit": Replay._edit,
    "request": Replay._request,
    "usage": Replay._usage,
    "fault": Replay._fault,
    "charge": Replay._fault,
    "ping": Replay._fault,
    "hint": Replay._hint,
    "tool": Replay._tool,
    "tools": Replay._tools,
    "progress": Replay._progress,
    "file": Replay._file,
    "snapshot": Replay._snapshot,
    "audit": Replay._audit,
    "observation": Replay._observation,
    "end": Replay._end,
}
