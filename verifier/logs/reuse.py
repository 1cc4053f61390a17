"""Reused replies: each `reuse` event must repeat a side call that a control cell of its repetition paid for."""

from verifier.faults import Fault, brief
from verifier.values import Object, digest, need

_COPIED = ("purpose", "stop", "input", "cached", "cache_write", "output", "tokens", "usd")


class Loans:
    """Shown every graded control cell first. It keeps one digest for each of their side calls."""

    def __init__(self, controls: list[str]) -> None:
        self._controls, self._offered = controls, set[str]()

    def check(self, cell: Object, events: list[Object], graded: bool) -> None:
        lends = cell["arm"] in self._controls
        if not lends and not any(event.get("type") == "reuse" for event in events):
            return
        texts = {event["id"]: event["content"] for event in events if event.get("type") == "message"}
        request: Object = {}
        usage: Object = {}
        for event in events:
            kind = event.get("type")
            request, usage = event if kind == "request" else request, event if kind == "usage" else usage
            if kind == "reuse":
                need(event, lender=str, asked=int, content=str)
                terms = _terms(event["lender"], cell, [texts.get(event["asked"])], event, event)
                if lends or terms not in self._offered:
                    raise Fault(f"reuses a reply that the control cell {brief(event['lender'])} did not get")
            elif lends and graded and kind == "message" and event["origin"] == "model" and request.get("ids"):
                self._offered.add(_terms(cell["id"], cell, [texts[n] for n in request["ids"]], usage, event))


def _terms(lender: str, cell: Object, asked: list[str | None], usage: Object, reply: Object) -> str:
    return digest(
        [lender, cell["repetition"], asked, [usage.get(name) for name in _COPIED], reply["content"]]
    )
