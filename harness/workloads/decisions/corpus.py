"""A seeded project: services that each answer the same questions differently, rules, notes and a history.

Each service and rule draws from a stream of its own, so a larger corpus contains every smaller one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache, cached_property, lru_cache
from itertools import count, islice, product
from typing import Annotated, Literal

from pydantic import Field

from harness.draws import Draws
from harness.protocol.base import Spec, Text
from harness.session.knowledge import Article, Entry, Knowledge
from harness.workloads.decisions import vocabulary as words

Variant = Literal["full", "without_rules", "decoy", "unrelated"]
Kind = Literal["real", "decoy", "unrelated"]
_FIRST_DAY = date(2024, 1, 8)


class CorpusSpec(Spec):
    seed: Text
    services: Annotated[int, Field(ge=1, le=20_000)]
    decisions: Annotated[int, Field(ge=1, le=len(words.QUESTIONS))] = 5
    """How many questions each service answers."""
    rules: Annotated[int, Field(ge=0, le=len(words.TOPICS) // 2)] = 16
    notes: Annotated[int, Field(ge=0, le=20_000)] = 24
    """Meeting notes that govern nothing: the crowd that a rule must stand out from."""
    background: Annotated[int, Field(ge=0, le=len(words.BACKGROUND))] = 8
    """Sentences of ordinary description for each service."""


@dataclass(frozen=True)
class Subject:
    """An article, with the settings that it decides and the entries that tell how it came to."""

    article: Article
    settings: dict[str, str]
    history: tuple[Entry, ...] = ()


class Corpus:
    def __init__(self, spec: CorpusSpec, kind: Kind) -> None:
        """A decoy has the same services and wording, but settles other questions and rules on other topics.

        Its meeting notes still bring up the real topics and questions. Those of an unrelated corpus do not.
        """
        decoy = kind != "real"
        self.spec, self._seed = spec, f"{spec.seed}:{'decoy' if decoy else 'real'}"
        questions = words.DECOY_QUESTIONS if decoy else words.QUESTIONS
        self._questions = dict(islice(questions.items(), spec.decisions))
        self._used: set[str] = set()
        topics = Draws(spec.seed, "topics").shuffled(words.TOPICS)
        self.topics = (topics[1::2] if decoy else topics[::2])[: spec.rules]
        self._agenda = topics[1::2] if kind == "unrelated" else words.TOPICS
        self._discussed = [*questions] if kind == "unrelated" else [*words.QUESTIONS, *words.DECOY_QUESTIONS]
        self.rules = [self._rule(topic) for topic in self.topics]
        self.services = [self._service(address) for address in islice(_addresses(spec.seed), spec.services)]
        self.notes = [self._note(number) for number in range(spec.notes)]

    def _value(self, draws: Draws) -> str:
        """One of about three million, and never the same twice in a corpus."""
        while (value := f"{draws.choice(words.VALUE_WORDS)}-{draws.hex(4)}") in self._used:
            pass
        self._used.add(value)
        return value

    def _service(self, address: str) -> Subject:
        draws = Draws(self._seed, address)
        _, area, name = address.split("/")
        settings = {key: self._value(draws) for key in self._questions}
        history = [entry for key in settings for entry in self._history(address, key, settings[key], draws)]
        for number in range(len(settings)):
            chatter = draws.choice(words.CHATTER).format(
                address=address, setting=_spoken(draws.choice([*settings]))
            )
            history.append(_entry(draws.below(500), address, f"log-{number}", chatter))
        about = draws.shuffled(words.BACKGROUND)[: self.spec.background]
        paragraph = " ".join(line.format(area=area, name=name, number=20 + draws.below(70)) for line in about)
        lines = [
            f"- {self._questions[key]}: {key} = {value}" if about else f"- {key} = {value}"
            for key, value in settings.items()
        ]
        capsule = "; ".join(f"{key} = {value}" for key, value in settings.items())
        body = "\n\n".join(filter(None, [paragraph, "\n".join(lines)]))
        updated = max(entry.logged for entry in history)[:10]
        return Subject(Article(address, capsule, body, updated), settings, tuple(history))

    def _history(self, address: str, key: str, value: str, draws: Draws) -> Iterator[Entry]:
        """Up to two superseded values, then the current one."""
        day = 0
        for number, each in enumerate([*(self._value(draws) for _ in range(draws.below(3))), value]):
            day += 1 + draws.below(165)
            verb = "Changed" if number else "Chose"
            yield _entry(day, address, key, f"{verb} the {_spoken(key)} of {address}: {key} = {each}")

    def _rule(self, topic: words.Topic) -> Subject:
        draws, address = Draws(self._seed, topic.slug), f"rules/{topic.slug}"
        value = self._value(draws)
        rule = f"Any service that {topic.rule} must set {topic.key} = {value}"
        entry = _entry(draws.below(500), address, "agreed", f"Agreed: {rule}")
        return Subject(
            Article(address, rule, rule, entry.logged[:10], rule=True), {topic.key: value}, (entry,)
        )

    def _note(self, number: int) -> Subject:
        """Notes raise the topics of the agenda in turn, and settle none."""
        draws = Draws(self._seed, "note", number)
        meeting, key = draws.choice(words.MEETINGS), draws.choice([*self._questions])
        agenda = []
        for item in range(3 * number, 3 * number + 3):
            lap, topic = divmod(item, len(self._agenda))
            agenda.append(words.AGENDA[lap % 2].format(**self._agenda[topic]._asdict()))
        retired = f"services/retired/{draws.choice(words.COMPONENTS)}"
        asked = _spoken(draws.choice(self._discussed))
        lines = [
            *agenda,
            f"Nobody objected to the {asked} naming.",
            f"{retired} is gone; it had {key} = {self._value(draws)}",
        ]
        updated = _day(draws.below(500))
        capsule = f"Minutes of the {meeting} meeting on {updated}"
        return Subject(Article(f"meetings/{meeting}-{number + 1}", capsule, "\n".join(lines), updated), {})

    @cached_property
    def subjects(self) -> list[Subject]:
        """In the order of the flat document, which the seed decides."""
        return Draws(self._seed, "order").shuffled([*self.services, *self.rules, *self.notes])


@lru_cache(maxsize=16)
def generate(spec: CorpusSpec, kind: Kind = "real") -> Corpus:
    return Corpus(spec, kind)


@lru_cache(maxsize=16)
def compiled(spec: CorpusSpec, variant: Variant, addressed: bool = True) -> Knowledge:
    """The same knowledge as a flat document, as articles and as a journal."""
    subjects = generate(spec, variant if variant in ("decoy", "unrelated") else "real").subjects
    if variant == "without_rules":
        subjects = [subject for subject in subjects if not subject.article.rule]
    articles = [subject.article for subject in subjects]
    document = "# Project notes\n" + "".join(f"\n## {each.address}\n{each.body}\n" for each in articles)
    if not addressed:
        articles = [_unfiled(number, article) for number, article in enumerate(articles, 1)]
    journal = sorted((e for subject in subjects for e in subject.history), key=lambda e: (e.logged, e.name))
    return Knowledge({article.address: article for article in articles}, tuple(journal), document)


def _unfiled(number: int, article: Article) -> Article:
    """The same words under a serial number, which no path leads to."""
    capsule, body = f"{article.address}: {article.capsule}", f"## {article.address}\n{article.body}"
    return replace(article, address=f"note-{number:04}", capsule=capsule, body=body, rule=False)


def _addresses(seed: str) -> Iterator[str]:
    names = Draws(seed, "names").shuffled(product(words.AREAS, words.COMPONENTS))
    for lap in count(1):
        yield from (f"services/{area}/{name}{lap if lap > 1 else ''}" for area, name in names)


def _entry(day: int, address: str, slug: str, body: str) -> Entry:
    name = "-".join([_day(day), *address.split("/")[1:], slug])
    return Entry(name, f"{_day(day)}T10:00:00Z", (address,), body)


@cache
def _day(number: int) -> str:
    return (_FIRST_DAY + timedelta(days=number)).isoformat()


def _spoken(key: str) -> str:
    return key.replace("_", " ")
