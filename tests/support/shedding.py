"""A session that sheds, to drive by hand."""

import json
import re
from itertools import count

from hypothesis import strategies as st

from harness.protocol.worker import Profile
from harness.rehearsal import Reference
from harness.session.messages import Call, Message
from harness.session.meter import Route
from tests.support.sessions import Bench

REFERENCE = Reference(Profile())


def channel(kind, **options):
    return {"kind": kind, **({"brief": 200} if kind == "folding" else {}), **options}


class Talk:
    """A session that grows by whole turns, and sheds as it would before each request."""

    def __init__(self, *channels, **bench):
        self.bench = Bench(channels, prompt="Begin.", tools=["read"], **bench)
        self.session, self.channel = self.bench.session, self.bench.cell.channels[-1]
        self.bench.cell.meter._worker = Route(REFERENCE, Profile())
        self.history, self._ids = list(self.session.context), count()

    def turn(self, *results):
        calls = tuple(Call(f"t{next(self._ids)}", "read", "{}") for _ in results)
        self.history.append(self.session.add(Message("assistant", "Next.", calls), "model"))
        for call, text in zip(calls, results, strict=True):
            self.history.append(self.session.add(Message("tool", text, call_id=call.id), "tool"))
        self.channel.shed(overflowed=False)

    def use(self, name, /, **arguments):
        """A whole turn of one call, with nothing shed after it. Returns the result."""
        call = Call(f"t{next(self._ids)}", name, json.dumps(arguments))
        self.history.append(self.session.add(Message("assistant", "", (call,)), "model"))
        self.session.run_tool(call)
        self.history.append(self.session.context[-1])
        return self.history[-1].message.content

    def unfolded(self, messages):
        """The originals, with each brief opened through the ids that the log says it holds."""
        logged = {event["id"]: event for event in self.bench.events("message")}
        for number in messages:
            yield from self.unfolded(logged[number]["holds"]) if "holds" in logged[number] else [number]

    def peeked(self, text):
        """A text with every fold that it shows read in full, through the worker's own tool."""

        def read(brief):
            pages, offset = [], 0
            while more := re.search(
                r"\n\[\d+ more characters: continue with offset (\d+)\]\Z", page := peek(brief[1], offset)
            ):
                pages, offset = [*pages, page[: more.start()]], int(more[1])
            return self.peeked("".join([*pages, page]))

        peek = self.channel.fold_peek
        return re.sub(r'<fold id="(\w+)">.*?</fold>', read, text, flags=re.DOTALL)


def assert_paired(context):
    waiting = []
    for message in (said.message for said in context):
        if message.role == "tool":
            assert message.call_id == waiting.pop(0)
        else:
            assert not waiting
            waiting = [call.id for call in message.calls]
    assert not waiting


TEXTS = st.builds(str.__mul__, st.text('ab é€😀\n\r\0\\"', max_size=12), st.sampled_from([1, 20, 90, 900]))
TURNS = st.lists(TEXTS, max_size=3)


def assert_recovers(talk):
    """Every message can be read again, byte for byte and in order, through the worker's own tool."""
    rest = talk.peeked("".join(said.message.content for said in talk.session.context))
    for said in talk.history:
        assert said.message.content in rest
        rest = rest.partition(said.message.content)[2] if said.message.content else rest
