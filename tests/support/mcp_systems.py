"""An MCP server as a memory system, opened by hand or as the one arm of a study."""

from contextlib import closing, contextmanager
from dataclasses import replace

from harness.memory.systems.system import Connection, Document
from harness.models.gateway import LoopbackGateway
from harness.protocol.parts import build
from tests.support.benchmarks import study
from tests.support.servers import says

BIRDS = ("kestrel", "wren", "heron")
DOCUMENTS = [Document(f"d{at}", f"A {bird} costs $5", "May", f"s{at // 2}") for at, bird in enumerate(BIRDS)]


def study_of(system, data, **fields):
    arms = dict.fromkeys(("none", "full", "bm25")) | {"mine": [{"kind": "memory", "system": system}]}
    claims = dict.fromkeys(("bm25-beats-none", "full-differs-from-bm25"))
    return study(data, arms=arms, claims=claims, measures={"judged": None}, **fields)


def vector(text):
    return [float(bird in text) for bird in BIRDS]


def answer(asked):
    text = asked.messages[0].content
    return replace(says(text.removeprefix("Restate: ").upper()), vectors=[vector(text)])


@contextmanager
def opened(options, folder, answer=answer):
    system = build("system", options)
    folder.mkdir(exist_ok=True)
    with LoopbackGateway(answer) as gateway, closing(system):
        system.folder, system.connect = folder, lambda: Connection(gateway.base_url, gateway.key)
        system.open()
        yield system
