"""Check 11, "Reused replies": each must repeat a side call that a control cell of its repetition paid for."""

from verifier.faults import Problem, quote
from verifier.integrity.launches import GRADED
from verifier.logs.events import CellLog
from verifier.values import Object, digest, need

_COPIED = ("purpose", "stop", "input", "cached", "cache_write", "output", "tokens", "usd")


class ReusableReplies:
    """It must be given the control cells first. It keeps one digest for each side call of the graded ones."""

    def __init__(self, controls: list[str]) -> None:
        self._controls = controls
        self._digests: set[str] = set()

    def check(self, log: CellLog) -> None:
        is_control = log.auxiliary is None and log.cell.arm in self._controls
        if not is_control and not log.of("reuse"):
            return
        texts = {event["id"]: event["content"] for event in log.events if event.get("type") == "message"}
        lends = is_control and log.attempt.state in GRADED
        latest: dict[str | None, Object] = {"request": {}, "usage": {}}  # The latest event of each type.
        for event in log.events:
            kind = event.get("type")
            latest[kind] = event
            if kind == "reuse":
                need(event, lender=str, asked=int, content=str)
                lender, asked = event["lender"], [texts.get(event["asked"])]
                call = _call_digest(lender, log, asked, event, event["content"])
                if is_control or call not in self._digests:
                    raise Problem(f"reuses a reply that the control cell {quote(lender)} did not get")
            elif lends and kind == "message" and event["origin"] == "model" and latest["request"].get("ids"):
                asked = [texts[number] for number in latest["request"]["ids"]]
                self._digests.add(_call_digest(log.cell.id, log, asked, latest["usage"], event["content"]))


def _call_digest(lender: str, log: CellLog, asked: list[str | None], usage: Object, reply: str) -> str:
    return digest([lender, log.cell.repetition, asked, [usage.get(name) for name in _COPIED], reply])
