"""From a history to an answer: memories are seeded or formed, recalled, and read. See docs/reference/scenarios.md."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from harness.canonical import canonical, digest, sha256
from harness.draws import in_turn
from harness.errors import BadInput
from harness.protocol.base import FieldError, Spec, added
from harness.protocol.written import GoldOptions, WrittenOptions, as_typed, gold_as_typed
from harness.session.cell import Cell
from harness.session.endings import Ended
from harness.session.interfaces import Instance, Supply, Workload
from harness.session.knowledge import Knowledge
from harness.session.model import Fault
from harness.session.session import Session
from harness.session.workspace import Workspace
from harness.workloads.scenarios.generator import Generated, generate
from harness.workloads.scenarios.journals import Citations, Journals, formed
from harness.workloads.scenarios.locomo import Locomo, load
from harness.workloads.scenarios.reuse import ask_once
from harness.workloads.scenarios.scenario import Scenario, one_line

_WORDING = {
    "turn": "[{id}] ({date}) {text}",
    "form": (
        "Below is what a user has told you, oldest first. Write down what is worth remembering, one memory a "
        "line, as `[TURN] MEMORY`, where TURN is the id of the turn that it comes from. Each must make sense "
        "alone. Leave out small talk, whatever was later corrected, and whatever you were asked to forget."
        "\n\n{turns}"
    ),
    "request": (
        "{request}\n\nGo only by what you remember of this user. End with the lines below. The action is "
        "`clarify` if the request could mean more than one thing, and `abstain` if you do not know; then "
        "write `unknown` for each value. Otherwise give each value in as few words as you can."
        "\n\naction: answer, clarify or abstain\n{fields}"
    ),
    "field": "{name}: VALUE",
}
_SEVERAL = " If a memory comes from several turns, give all their ids in the brackets, parted by commas."

_TYPED = {
    "authored.*.atoms.*.*": gold_as_typed,
    "authored.*.request": as_typed,
    "authored.*.history.*.text": as_typed,
    "generated.*.families.*.*.values.*": gold_as_typed,
    "generated.*.links.*": gold_as_typed,
}
"""The gold under `scenarios`, and the words that it is an answer to."""


class Source(Spec):
    generated: Generated | None = None
    authored: Annotated[list[Scenario], Field(min_length=1)] | None = None
    locomo: Locomo | None = None

    @model_validator(mode="after")
    def _one(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise FieldError((), "needs exactly one of generated, authored and locomo")
        return self

    def read(self) -> list[Scenario]:
        if self.generated:
            return generate(self.generated)
        return load(self.locomo.file).scenarios if self.locomo else self.authored or []


class Release(Spec):
    """What a release registers beforehand. It changes nothing in a cell."""

    baseline_report: str
    context_tokens: Annotated[int, Field(ge=1, le=100_000)]
    p95_latency_ms: Annotated[int, Field(gt=0)]
    maximum_case_usd: Annotated[float, Field(gt=0)]
    version: Annotated[int, Field(ge=1, le=2)] = added(1)
    """Of the bundle. For version 2 the gold also says which exact text each piece of evidence is."""


@lru_cache(maxsize=2)
def _read(spec: str) -> tuple[list[tuple[Scenario, Journals]], dict[str, bytes]]:
    """The scenarios with their histories, and the same as files. Every arm shares them."""
    source = Source.model_validate_json(spec)
    scenarios = source.read()
    if not scenarios or len({scenario.id for scenario in scenarios}) < len(scenarios):
        raise BadInput("workload.scenarios needs at least one scenario, and each needs an id of its own")
    histories: dict[bytes, Journals] = {}
    cases, lines = [], []
    for scenario in scenarios:
        turns = canonical([[t.id, t.date, t.text, t.seeded, *t.cites] for t in scenario.history])
        if turns not in histories:
            histories[turns] = Journals.of(scenario.history)
        cases.append((scenario, histories[turns]))
        lines.append(canonical(scenario.model_dump(exclude={"history"}) | {"history": sha256(turns)}))
    folder = f"scenarios-{digest(source.model_dump())[:8]}"
    files = {f"{folder}/scenarios.jsonl": lines, f"{folder}/histories.jsonl": list(histories)}
    return cases, {path: b"".join(line + b"\n" for line in each) for path, each in files.items()}


class Scenarios(Workload):
    class Options(GoldOptions):
        scenarios: Source
        pipeline: Literal["seeded", "formation"] = "seeded"
        release: Release | None = None
        citations: Citations = added("one")
        """How many turns a formed memory may cite."""

    options: Options
    reads_controls = True

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        if self.options.citations == "one":
            return _WORDING
        return _WORDING | {"form": _WORDING["form"].replace("\n\n", f"{_SEVERAL}\n\n")}

    @classmethod
    def read_options(cls, written: WrittenOptions) -> None:
        if written.option("gold") == "as_typed":
            for pattern, reader in _TYPED.items():
                written.reread(f"scenarios.{pattern}", reader)

    @cached_property
    def _corpus(self) -> tuple[list[tuple[Scenario, Journals]], dict[str, bytes]]:
        return _read(self.options.scenarios.model_dump_json())

    def corpus(self) -> Mapping[str, bytes]:
        return self._corpus[1]

    def instance(self, seed: str, repetition: int) -> Instance:
        scenario, history = in_turn(self._corpus[0], seed, repetition)
        fields = "\n".join(self.say("field", name=name) for name in scenario.fields)
        prompts = {"request": self.say("request", request=one_line(scenario.request), fields=fields)}
        if forms := self.options.pipeline == "formation":
            turns = (self.say("turn", id=e.name, date=e.logged, text=e.body) for e in history.said.journal)
            prompts["formation"] = self.say("form", turns="\n".join(turns))
        gold = scenario.gold(history.sha256)
        if self.options.release and self.options.release.version == 2:
            gold["sources"] = {
                turn.name: {"text_sha256": turn.body_sha256, "position": position}
                for position, turn in enumerate(history.said.journal, 1)
                if turn.name in scenario.evidence
            }
        return Instance(
            prompts=prompts,
            gold=gold,
            knowledge=history.said if forms else history.seeded,
            task=scenario.query_lineage,
        )

    def supply(self, instance: Instance) -> Supply:
        return Supply(frozenset(["journal"]), at_start="formation" not in instance.prompts)

    def play(self, cell: Cell) -> None:
        forms = "formation" in cell.instance.prompts
        if forms:
            cell.knowledge = Knowledge()
        with cell.session("recall", Workspace({})) as session:
            if forms:
                cell.knowledge = _form(cell, session, self.options.citations)
            session.ask(cell.instance.prompts["request"])


def _form(cell: Cell, session: Session, citations: Citations) -> Knowledge:
    instance = cell.instance
    try:
        reply, stop = ask_once(session, cell.earlier, "formation", instance.prompts["formation"])
    except Fault as overflow:
        raise Ended("overflow", overflow.detail) from None
    if stop in ("length", "refusal"):
        raise Ended("truncated" if stop == "length" else "refused", "while forming memories")
    return formed(instance.knowledge, reply, citations)
