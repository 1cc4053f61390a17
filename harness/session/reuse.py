"""A call that the arms of a repetition share: a control cell pays for it, and the others reuse its reply."""

from collections.abc import Iterator, Sequence

from harness.canonical import Json
from harness.deposit.events import GRADED
from harness.deposit.folder import Deposit
from harness.session.messages import Message
from harness.session.session import Session

_ATTRIBUTED = ("purpose", "stop", "input", "cached", "cache_write", "output", "tokens", "usd")


def ask_once(session: Session, purpose: str, prompt: str) -> tuple[str, str]:
    """The reply to a prompt outside the conversation, and why it stopped. Raises `Fault` if it overflows.

    Where no control cell has the reply, as when the control was lost, this cell makes the call itself.
    """
    asked = session.add(Message("user", prompt), "prompt", aside=True)
    if loan := session.cell.loan(purpose, prompt):
        session.emit(
            "reuse", asked=asked.id, **{name: loan[name] for name in ("lender", "content", *_ATTRIBUTED)}
        )
        return loan["content"], loan["stop"]
    reply = session.side_call(purpose, [asked])
    return reply.message.content, reply.stop


class Lender:
    """Finds replies in a deposit's control cells. Those are sealed first, so resuming and jobs change nothing."""

    def __init__(self, deposit: Deposit) -> None:
        self._deposit = deposit
        self._controls: dict[int, list[str]] = {}
        for name, cell in deposit.cells.items():
            if cell["arm"] in deposit.protocol.controls:
                self._controls.setdefault(cell["repetition"], []).append(name)

    def __call__(self, cell: str, purpose: str, prompt: str) -> Json | None:
        controls = self._controls.get(self._deposit.cells[cell]["repetition"], [])
        for control in () if cell in controls else controls:
            for attempt in (each for each in self._deposit.launches.of(control) if each.state in GRADED):
                for asked, reply in _side_calls(list(self._deposit.events(attempt))):
                    if (reply["purpose"], asked) == (purpose, [prompt]):
                        return {"lender": control, **reply}
        return None


def _side_calls(events: Sequence[Json]) -> Iterator[tuple[list[str], Json]]:
    """What each answered side call asked, and its reply with its usage."""
    said, ids, usage = dict[int, str](), None, dict[str, object]()
    for event in events:
        if event["type"] == "request":
            ids = event.get("ids")
        elif event["type"] == "usage":
            usage = {name: event[name] for name in _ATTRIBUTED}
        elif event["type"] == "message":
            said[event["id"]] = event["content"]
            if ids and event["origin"] == "model":
                yield [said[number] for number in ids], usage | {"content": event["content"]}
