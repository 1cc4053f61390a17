"""Check 11 for folding: it loses nothing, and obeys the worker's marks and pins ("Folds" in docs/format/deposit.md)."""

from collections.abc import Iterator

from verifier.faults import quote
from verifier.logs.events import Breaches, CellLog
from verifier.numbers.messages import edited, text_of
from verifier.values import Object

_MAKE_A_MARK = ("mark", "rebrief", "refold", "reboundary")
_STEERING_TOOLS = {f"fold_{action}": action for action in (*_MAKE_A_MARK, "unmark", "protect", "unprotect")}


def timing(log: CellLog) -> Breaches:
    """The worker's calls are logged as they succeed, and none of them commits."""
    if "folding" not in log.arm.channels:
        return
    just_committed = False
    for number, (event, following) in enumerate(zip(log.events, log.events[1:], strict=False), 1):
        succeeded = following["name"] if following["type"] == "tool" and not following["error"] else None
        asked = event["action"] if event["type"] == "steer" and event["action"] != "lapse" else None
        if (asked or succeeded in _STEERING_TOOLS) and asked != _STEERING_TOOLS.get(succeeded or ""):
            yield number, "a `steer` event and the worker's call for it do not stand together"
        if event["type"] == "edit" and event.get("channel") == "folding":
            if event["action"] == "commit":
                just_committed = True
            elif succeeded != "fold_expand":
                yield number, "is neither a commit nor an expansion that the worker asked for"
        elif event["type"] in ("request", "tool"):
            if just_committed and event["type"] == "tool":
                yield number, "follows a commit in the middle of a turn"
            just_committed = False


def folds(log: CellLog) -> Breaches:
    if (options := log.arm.channels.get("folding")) is None or log.arm.model is None:
        return
    room = log.arm.model["context_window"] - log.arm.model["max_output"]
    budget = min(room, options["budget"] or room)
    session = _FoldedSession(options["recovery"], budget)
    for number, event in enumerate(log.events, 1):
        if event["type"] == "session":
            session = _FoldedSession(options["recovery"], budget)
        for text in session.follow(event):
            yield number, text


class _FoldedSession:
    def __init__(self, recovery: bool, budget: int) -> None:
        self.recovery, self.budget = recovery, budget
        self.logged: dict[int, Object] = {}
        self.context: list[int] = []
        self.pins: dict[str, list[int]] = {}
        self.marks: dict[str, list[int]] = {}

    def follow(self, event: Object) -> Iterator[str]:
        if event["type"] == "message":
            self.logged[event["id"]] = event
            if not event.get("aside"):
                self.context.append(event["id"])
            if event.get("holds") and self._is_result(event["holds"][0]):
                yield "holds a result without its call"
        elif event["type"] == "edit":
            after = edited(self.context, event)
            if event.get("channel") == "folding":
                yield from self._edit(after, event["action"] == "commit")
            self.context = after
        elif event["type"] == "steer":
            yield from self._steer(event["action"], event["name"], event["ids"])
        elif event["type"] == "request" and event["purpose"] == "work" and self.pins:
            weight = sum(len(text_of(self.logged[number])) // 4 for number in self._pinned())
            if 4 * weight > self.budget:
                yield "the protected turns take more than a quarter of the budget"

    def _edit(self, after: list[int], is_commit: bool) -> Iterator[str]:
        stays = set(after)
        if self.recovery:
            originals = self._unfolded(after)
            if originals is None or originals != self._unfolded(self.context):
                yield "the folds do not hold exactly the messages that they replace"
        if any(len({number in stays for number in turn}) > 1 for turn in self._turns()):
            yield "parts a call from its result"
        if not stays.issuperset(self._pinned()):
            yield "folds a protected turn"
        if is_commit:
            for name, ids in self.marks.items():
                if not stays.isdisjoint(ids):
                    yield f"does not apply the mark {quote(name)}"
            self.marks = {}

    def _steer(self, action: str, name: str, ids: list[int]) -> Iterator[str]:
        if action == "protect" or action in _MAKE_A_MARK:
            own = self.pins if action == "protect" else self.marks
            own.pop(name, None)
            taken = {number for each in (*self.pins.values(), *self.marks.values()) for number in each}
            own[name] = ids
            if not ids or not set(ids) <= set(self.context) - taken:
                yield f"{quote(name)} names messages that are not in the context, or are marked or protected"
            return
        ended = {"unprotect": [self.pins], "unmark": [self.marks]}.get(action, [self.pins, self.marks])
        if not any(claims.pop(name, None) for claims in ended):
            yield f"ends {quote(name)}, which is no such mark or pin"

    def _is_result(self, number: int) -> bool:
        return bool(self.logged[number]["role"] == "tool")

    def _turns(self) -> list[list[int]]:
        starts = [at for at, number in enumerate(self.context) if not at or not self._is_result(number)]
        return [self.context[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]

    def _pinned(self) -> list[int]:
        firsts = {ids[0] for ids in self.pins.values() if ids}
        return [number for turn in self._turns() if turn[0] in firsts for number in turn]

    def _unfolded(self, ids: list[int]) -> list[int] | None:
        """None if it meets a message twice, so a forged log cannot make it run long."""
        originals, met, waiting = [], set(), ids[::-1]
        while waiting:
            if (number := waiting.pop()) in met:
                return None
            met.add(number)
            if held := self.logged[number].get("holds"):
                waiting += reversed(held)
            else:
                originals.append(number)
        return originals


RULES = (timing, folds)
