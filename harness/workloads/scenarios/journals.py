"""A history as journals: what was said, what a correct store holds, and what a worker formed."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, Self

from harness.session.knowledge import Entry, Knowledge
from harness.workloads.scenarios.scenario import Turn, history_digest, one_line

Citations = Literal["one", "several"]

_CITED: dict[Citations, str] = {"one": r"\w+", "several": r"\w+(?:[ ,]+\w+)*"}
_MEMORY = {
    citations: re.compile(rf"^[ \t*`-]*\[({cited})\][ \t*`:]*(\S.*)", re.MULTILINE)
    for citations, cited in _CITED.items()
}


@dataclass(frozen=True)
class Journals:
    """One history, as it was said and as a correct store holds it. Scenarios that share it share its indexes."""

    sha256: str
    said: Knowledge
    seeded: Knowledge

    @classmethod
    def of(cls, turns: list[Turn]) -> Self:
        said = Knowledge(journal=tuple(Entry(turn.id, turn.date, (), one_line(turn.text)) for turn in turns))
        kept = {turn.id: turn.text if turn.seeded is True else turn.seeded for turn in turns}
        texts = {name: text for name, text in kept.items() if text}
        return cls(history_digest(turns), said, _store(said, texts, {turn.id: turn.cites for turn in turns}))


def formed(said: Knowledge, reply: str, citations: Citations) -> Knowledge:
    """The memories in a reply, each named after the first turn that it cites. If that is no turn, it is dropped."""
    texts, cites = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for cited, text in _MEMORY[citations].findall(reply):
        name, *others = cited.replace(",", " ").split()
        texts[name].append(text)
        cites[name] += others
    return _store(said, {name: " ".join(each) for name, each in texts.items()}, cites)


def _store(said: Knowledge, texts: dict[str, str], cites: dict[str, list[str]]) -> Knowledge:
    """A memory for each turn that has a text. Its sources are that turn, and then the others that it cites."""
    turns = {turn.name: turn for turn in said.journal}
    names = [name for name in turns if name in texts]
    return Knowledge(
        journal=tuple(Entry(name, turns[name].logged, (), one_line(texts[name])) for name in names),
        sources={
            name: tuple(turns[each] for each in (name, *cites[name]) if each in turns) for name in names
        },
    )
