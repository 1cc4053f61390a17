"""Scenarios from templates. Each split has a lineage of its own: other sentences, people and values."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from string import Template
from typing import Annotated, Self

from pydantic import Field, model_validator

from harness.draws import Draws
from harness.protocol.base import FieldError, Spec, Text, blanks
from harness.workloads.scenarios.scenario import Action, Atom, Key, Scenario, Split, Turn

KINDS = (
    *("plain", "corrected", "plain", "ambiguous", "plain", "unstated"),
    *("plain", "corrected", "plain", "forgotten", "plain"),
)
"""Taken in turn. Their number is prime, so each meets every frame and both ways of asking."""
ACTIONS: dict[str, Action] = {"ambiguous": "clarify", "unstated": "abstain", "forgotten": "abstain"}
RIVALS = 6
"""Other people of whom the history settles the same question."""
CHATTER, CORRECTED = 0.12, 0.04
"""The shares of turns that say nothing, and of distractors that are corrected."""
MAX_TURNS = 2_000_000
FIRST_DAY = datetime.date(2025, 1, 6)

SentenceTemplate = Annotated[str, blanks("who", "value", "other", "link")]
RequestTemplate = Annotated[str, blanks("who")]


class Frame(Spec):
    """One thing that can be known of a person."""

    field: Key
    values: Annotated[list[Text], Field(min_length=3)]
    say: Annotated[list[SentenceTemplate], Field(min_length=1)]
    """The evidence. The last sentence holds the value."""
    before: list[SentenceTemplate] = []
    """Said first, and no evidence: what used to hold, or what was turned down."""
    link: Key | None = None
    """A second field, whose value is the `$link` that joins the sentences."""
    ask: RequestTemplate
    task: RequestTemplate
    """A request that needs the value without asking for it."""


class Lineage(Spec):
    people: Annotated[list[str], Field(min_length=RIVALS + 2)]
    """Full names. A request uses only the first word."""
    namesake: str
    """The surname of a second person with the same first name."""
    links: Annotated[list[str], Field(min_length=1)]
    correction: Annotated[str, blanks("fact", "stale")]
    forget: Annotated[str, blanks("who", "field")]
    chatter: Annotated[list[RequestTemplate], Field(min_length=1)]
    families: Annotated[dict[str, Annotated[list[Frame], Field(min_length=1)]], Field(min_length=1)]

    @property
    def frames(self) -> list[Frame]:
        return [frame for _, frames in sorted(self.families.items()) for frame in frames]

    def wording(self) -> set[str]:
        names = " ".join([*self.people, *self.links, self.namesake]).split()
        texts = ([*f.values, *f.say, *f.before, f.ask, f.task] for f in self.frames)
        return {text.lower() for text in chain(names, self.chatter, [self.correction, self.forget], *texts)}


class Generated(Spec):
    seed: Text
    per_family: Annotated[int, Field(ge=2, le=1250)] = 50
    """Shared equally between the splits."""
    turns: Annotated[int, Field(ge=1, le=1000)] = 80
    """A history is filled with distractors to about this length."""
    development: Lineage
    holdout: Lineage

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        families = max(len(self.development.families), len(self.holdout.families))
        if (turns := families * self.per_family * self.turns) > MAX_TURNS:
            raise FieldError(("turns",), f"makes {turns:,} in all the histories; the limit is {MAX_TURNS:,}")
        return self

    @model_validator(mode="after")
    def _splits_share_no_wording(self) -> Self:
        if shared := self.development.wording() & self.holdout.wording():
            raise FieldError(("holdout",), f"shares {min(shared)!r} with development; reword one of them")
        return self


@dataclass(frozen=True)
class _Remark:
    text: str
    seeded: bool | str = True
    role: str = ""
    """`evidence`, `withheld`, or neither."""


def generate(spec: Generated) -> list[Scenario]:
    half = spec.per_family // 2
    splits: list[tuple[Split, int]] = [("development", half), ("holdout", spec.per_family - half)]
    return [
        _ScenarioWriter(spec, split, family, number).scenario()
        for split, count in splits
        for family in sorted(getattr(spec, split).families)
        for number in range(count)
    ]


class _ScenarioWriter:
    """Writes one scenario as threads of lines, and weaves them into a history."""

    def __init__(self, spec: Generated, split: Split, family: str, number: int) -> None:
        self.turns, self.split, self.family, self.number = spec.turns, split, family, number
        self.lineage: Lineage = getattr(spec, split)
        self.draws = Draws(spec.seed, split, family, number)
        frames = self.lineage.families[family]
        people = Draws(spec.seed, split, family).shuffled(self.lineage.people)
        self.frame, self.kind = frames[number % len(frames)], KINDS[number % len(KINDS)]
        self.who = people[number % len(people)]
        self.value, self.stale, *self.spare = self.draws.shuffled(self.frame.values)
        self.links = self.draws.shuffled(self.lineage.links)
        self.link = self.links.pop()

    def scenario(self) -> Scenario:
        frame, implicit, action = self.frame, self.number % 2 == 1, ACTIONS.get(self.kind, "answer")
        lines = self._woven(self._filled(list(self._plot())))
        history = [
            Turn(id=f"t{n}", date=str(FIRST_DAY + datetime.timedelta(n)), text=line.text, seeded=line.seeded)
            for n, line in enumerate(lines, 1)
        ]
        atoms = {frame.link: Atom(value=self.link)} if frame.link else {}
        atoms[frame.field] = Atom(value=self.value, stale=self.stale if self.kind == "corrected" else None)
        name = f"{self.split}-{self.family}-{self.number + 1:02}"
        return Scenario(
            id=name,
            family=self.family,
            split=self.split,
            lineage=name,
            query_lineage=f"{self.split}-{self.family}-{frame.field}",
            history=history,
            request=Template(frame.task if implicit else frame.ask).substitute(who=self.who.split()[0]),
            fields=list(atoms),
            action=action,
            atoms=atoms if action == "answer" else {},
            evidence=[turn.id for turn, line in zip(history, lines, strict=True) if line.role == "evidence"],
            withheld=[turn.id for turn, line in zip(history, lines, strict=True) if line.role == "withheld"],
            implicit=implicit,
            incident=self.number == KINDS.index("corrected"),
        )

    def _plot(self) -> Iterator[list[_Remark]]:
        """The threads that decide the right reply."""
        if self.kind == "unstated":
            return
        stale = self.stale if self.kind == "corrected" else None
        thread = self._thread(self.frame, self.who, self.value, self.link, stale, "evidence")
        if self.kind == "forgotten":
            forget = Template(self.lineage.forget).substitute(who=self.who, field=self.frame.field)
            thread = [*(_Remark(line.text, False, "withheld") for line in thread), _Remark(forget, False)]
        yield thread
        if self.kind == "ambiguous":
            namesake = f"{self.who.split()[0]} {self.lineage.namesake}"
            link = self.links.pop() if self.links else self.link
            yield self._thread(self.frame, namesake, self.stale, link, None, "evidence")

    def _filled(self, threads: list[list[_Remark]]) -> list[list[_Remark]]:
        """With distractors: the same question about others, other things about this person, then anything."""
        others = self.draws.shuffled(person for person in self.lineage.people if person != self.who)
        frames = self.draws.shuffled(frame for frame in self.lineage.frames if frame is not self.frame)
        near = [(self.frame, person) for person in others[:RIVALS]] + [(f, self.who) for f in frames]
        far = self.draws.shuffled((frame, person) for frame in frames for person in others[:RIVALS])
        room = self.turns - sum(map(len, threads))
        for frame, person in near + far:
            if room <= 0:
                break
            if frame.link and not self.links:
                continue
            value = self.draws.choice(self.spare if frame is self.frame else frame.values)
            stale = self._another(frame, value) if self.draws.chance(CORRECTED) else None
            threads.append(self._thread(frame, person, value, self.links.pop() if frame.link else "", stale))
            room -= len(threads[-1])
            if self.draws.chance(CHATTER):
                text = Template(self.draws.choice(self.lineage.chatter)).substitute(who=person)
                threads.append([_Remark(text, False)])
                room -= 1
        return threads

    def _thread(
        self, frame: Frame, who: str, value: str, link: str, stale: str | None, role: str = ""
    ) -> list[_Remark]:
        blanks = {"who": who, "value": value, "link": link, "other": self._another(frame, value, stale)}
        lines = [_Remark(Template(text).substitute(blanks)) for text in frame.before]
        lines += [_Remark(Template(text).substitute(blanks), role=role) for text in frame.say]
        if stale is not None:
            fact = lines.pop().text
            lines.append(_Remark(Template(frame.say[-1]).substitute(blanks, value=stale), False))
            lines.append(
                _Remark(Template(self.lineage.correction).substitute(fact=fact, stale=stale), fact, role)
            )
        return lines

    def _another(self, frame: Frame, *taken: str | None) -> str:
        return self.draws.choice([value for value in frame.values if value not in taken])

    def _woven(self, threads: list[list[_Remark]]) -> list[_Remark]:
        """A random interleaving that keeps the order within each thread."""
        order = self.draws.shuffled(index for index, thread in enumerate(threads) for _ in thread)
        remaining = [iter(thread) for thread in threads]
        return [next(remaining[index]) for index in order]
