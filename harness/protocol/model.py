"""The protocol: everything about a study that is decided before it runs."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, ValidationInfo, field_validator, model_validator

from harness.canonical import Json, canonical
from harness.protocol.acts import Act
from harness.protocol.arms import Arm, ArmSpec, Factor, cross
from harness.protocol.base import FieldError, Spec, Text, added
from harness.protocol.claims import Analysis, Claim, Family, check_claims, with_bounded_equivalence
from harness.protocol.credit import Author, Licence
from harness.protocol.derived import Derived, check_derived
from harness.protocol.explain import explain
from harness.protocol.formats import Format, Rules
from harness.protocol.groups import Group
from harness.protocol.looks import Looks
from harness.protocol.measures import Measure, check_measures, require_known
from harness.protocol.parts import BUILT_IN, Parsing, WorkloadSpec, options_of
from harness.protocol.parts import Group as PartGroup
from harness.protocol.presentation import Figure, Published
from harness.protocol.worker import EMBEDDER, JUDGE, MEMORY, Memory, Positive, Profile, Worker
from harness.text import choices

MAX_CELLS = 100_000
MAX_NAME_BYTES = 240
"""File systems allow 255, and a deposit's folder may add a suffix."""
Threat = Literal[
    "prompt_cut", "unreadable", "cost_unknown", "never_shown", "empty_searches", "judge_errs", "missing_cells"
]


def _name(value: Any) -> Any:
    if isinstance(value, str) and not (value[:1].isalnum() and value.translate(_PUNCTUATION).isalnum()):
        raise ValueError("it names files, so use only letters, digits, dots, dashes and underscores")
    return value


_PUNCTUATION = str.maketrans("", "", "._-")
Name = Annotated[str, BeforeValidator(_name), Field(max_length=120)]


class Parent(Spec):
    """The frozen protocol that a replication repeats on another model."""

    name: str
    lock: str
    run_id: str | None = None
    """Set by `freeze`, for a registration to name. Null when the run froze it on the spot."""


class PriorRun(Spec):
    """A run that was spent before the freeze, such as a smoke run that chose a threshold."""

    note: str
    cells: Positive
    digest: str | None = None


class Protocol(Spec):
    format: Format = 1
    """Which defaults hold. A file that names none takes its lock's format, or else the newest."""
    name: Name
    title: str = ""
    question: str = ""
    authors: list[Author] = added([])
    licence: Licence | None = added(None)
    """An SPDX id, such as CC-BY-4.0. `harness pack` writes both into Zenodo's metadata."""
    seed: Text
    """Draws the task instances and the launch order."""
    repetitions: Positive
    attempts: Annotated[int, Field(ge=1, le=10)] = 2
    """How often a cell may be lost to infrastructure before it counts as missing."""
    clean_commit: bool = False
    """Refuse to run unless the harness is a git checkout with no uncommitted change."""
    workload: WorkloadSpec
    worker: Worker | None = Field(default_factory=Worker)
    """Null only in a deposit that was imported from a table."""
    judge: Profile | None = added(None)
    """The model that gives a workload's model-judged verdicts. `--model` leaves it alone."""
    judges: dict[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]{0,39}$")], Profile] = added({})
    """More judges of sealed answers, for measures to name in `of`. An amendment may add one."""
    judge_trial: Annotated[int, Field(ge=1, le=1000)] = added(30)
    """On how many questions each such judge is tried before the study."""
    memory: Memory = added(Memory())
    factors: dict[str, Factor] = Field(default={}, exclude=True)
    arms: Annotated[dict[str, ArmSpec], Field(min_length=1)]
    controls: list[str] = []
    """Arms whose cells all end before any other is launched."""
    derived: dict[str, Derived] = {}
    measures: dict[str, Measure]
    groups: dict[str, Group] = added({})
    """Sets of cells, by their labels. Results are given for each, and a claim may be about one."""
    claims: dict[str, Claim] = {}
    families: dict[str, Family] = {}
    analysis: Analysis = Field(default_factory=Analysis)
    looks: Looks | None = added(None)
    """When the run may stop early."""
    accept: dict[Threat | Literal["idle_channel"], Annotated[str, Field(pattern=r"\S")]] = added({})
    """The threats that do not withhold a verdict in this study, each with the reason."""
    may: dict[str, list[Act]] = added({})
    """What each plug-in may do, by its kind. The freeze adds what a plug-in's own class declares."""
    figures: list[Figure] = []
    published: list[Published] = []
    prior_runs: list[PriorRun] = []
    replicates: Parent | None = None
    rules: Rules = added(Rules())

    @classmethod
    def stored(cls, value: Json) -> Self:
        """A protocol out of a lock, read without importing any code that it names."""
        return cls.model_validate(value, context=Parsing(stored=True))

    def as_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True)

    def model_of(self, arm: str) -> Profile:
        assert self.worker is not None, "an imported protocol has no model"
        return self.arms[arm].model or self.worker.model

    def level_of_model(self, arm: str) -> str:
        """The shortest way to name this arm's model at the command line: a level that settles it, or the arm."""
        for level in self.arms[arm].levels.values():
            peers = {name for name, other in self.arms.items() if level in other.levels.values()}
            if peers == {name for name in self.arms if self.model_of(name) == self.model_of(arm)}:
                return level
        return arm

    @property
    def models(self) -> dict[str, Profile]:
        """Each model that works in some arm, by label. None does in an imported protocol."""
        return {model.label: model for model in map(self.model_of, self.arms if self.worker else ())}

    @property
    def rehearsal(self) -> bool:
        return any(model.rehearsal for model in self.models.values())

    @property
    def arms_with_systems(self) -> list[str]:
        """Those that have a memory system."""
        return [name for name, arm in self.arms.items() if any(c["kind"] == MEMORY for c in arm.channels)]

    def plugins_of(self, *arms: str) -> dict[str, PartGroup]:
        """The plug-ins that can reach a session in these arms: each one's kind, with its group."""
        parts: list[tuple[PartGroup, Json]] = [("workload", self.workload)]
        parts += [("agent", self.worker.agent)] if self.worker else []
        parts += [("channel", channel) for arm in arms for channel in self.arms[arm].channels]
        return {part["kind"]: group for group, part in parts if part["kind"] not in BUILT_IN[group]}

    @property
    def judged_by(self) -> list[str]:
        """The judges of sealed answers."""
        return sorted({measure.of for measure in self.measures.values() if measure.of})

    @property
    def other_models(self) -> dict[str, Profile]:
        """Those that work in no arm, by role: a judge's name, `memory` or `embedder`."""
        named = {JUDGE: self.judge, **self.judges, MEMORY: self.memory.model, EMBEDDER: self.memory.embedder}
        return {role: model for role, model in named.items() if model}

    def measures_of(self, judge: str | None) -> dict[str, Measure]:
        """Those that read a judge's verdicts; with None, those that read a cell's own log."""
        return {name: measure for name, measure in self.measures.items() if measure.of == judge}

    @property
    def paid(self) -> list[Profile]:
        """The models that may charge. A rehearsal can have a real judge."""
        models = [*map(self.model_of, self.arms if self.worker else ()), *self.other_models.values()]
        return list({model.model_dump_json(): model for model in models if not model.rehearsal}.values())

    def repetitions_of(self, arm: str) -> int:
        return self.arms[arm].repetitions or self.repetitions

    def workload_of(self, arm: str) -> Json:
        return self.workload | self.arms[arm].workload

    @model_validator(mode="before")
    @classmethod
    def _default_rules(cls, data: Any, info: ValidationInfo) -> Any:
        defaults = Parsing.of(info).defaults.get("rules")
        if defaults and isinstance(data, dict) and isinstance(data.get("rules", {}), dict):
            return data | {"rules": defaults | data.get("rules", {})}
        return data

    @model_validator(mode="before")
    @classmethod
    def _default_methods(cls, data: Any, info: ValidationInfo) -> Any:
        is_bounded = Parsing.of(info).defaults.get("claims", {}).get("equivalence") == "bounded"
        if is_bounded and isinstance(data, dict) and "claims" in data:
            return data | {"claims": with_bounded_equivalence(data["claims"], data.get("measures"))}
        return data

    @field_validator("arms")
    @classmethod
    def _cross(cls, arms: dict[str, Arm], info: ValidationInfo) -> dict[str, Arm]:
        factors = info.data.get("factors", {})
        for name, factor in factors.items():
            if unknown := set(factor.arms or ()) - arms.keys():
                arm = min(unknown)
                raise FieldError((), f"has no {arm}, which the factor {name} crosses; {choices(arm, arms)}")
        crossed, worker = cross(arms, factors), info.data.get("worker")
        for name, arm in crossed.items():
            if arm.model and worker:
                crossed[name] = arm.model_copy(update={"model": arm.model.over(worker.model)})
        return crossed

    @field_validator("looks")
    @classmethod
    def _settle_looks(cls, looks: Looks | None, info: ValidationInfo) -> Looks | None:
        given = info.data
        if looks is None or not {"repetitions", "arms", "controls", "claims"} <= given.keys():
            return looks
        for name, arm in given["arms"].items():
            if arm.repetitions and name not in given["controls"]:
                raise FieldError(
                    (), f"needs every arm to have the study's repetitions; remove those of {name}"
                )
        return looks.settled(given["repetitions"], given["claims"])

    @model_validator(mode="after")
    def _coherent(self, info: ValidationInfo) -> Self:
        if (cells := sum(map(self.repetitions_of, self.arms))) > MAX_CELLS:
            raise FieldError(("repetitions",), f"makes {cells:,} cells; the limit is {MAX_CELLS:,}")
        self._check_other_models()
        for kind in self.may:
            require_known(kind, self.plugins_of(*self.arms), "plug-in", ("may", kind))
        if len({model.rehearsal for model in self.models.values()}) > 1:
            remedy = "give every arm a model, or name one under worker.model"
            raise FieldError(
                ("arms",), f"has real models in some arms, and a scripted worker in others; {remedy}"
            )
        check_measures(self.measures)
        check_derived(self.derived, self.controls, self.arms, self.measures)
        check_claims(self.claims, self.families, self.measures, self.arms)
        for name, claim in self.claims.items():
            if claim.group is not None:
                require_known(claim.group, self.groups, "group", ("claims", name, "group"))
        for index, figure in enumerate(self.figures):
            figure.check(("figures", index), self.measures, self.arms)
        if not Parsing.of(info).stored:
            if (size := len(self.name.encode())) > MAX_NAME_BYTES:
                limit = f"it names a folder, so the limit is {MAX_NAME_BYTES}"
                raise FieldError(("name",), f"takes {size} bytes in UTF-8; {limit}")
            if self.worker is None:
                raise FieldError(("worker",), "is empty; fill it in, or remove it to rehearse")
            checked = {canonical({})}  # The workload as it stands has been checked already.
            for name, arm in self.arms.items():
                if (options := canonical(arm.workload)) not in checked:
                    checked.add(options)
                    self._check_workload(name)
        return self

    def _check_other_models(self) -> None:
        places = {JUDGE: (JUDGE,), MEMORY: ("memory", "model"), EMBEDDER: ("memory", "embedder")}
        for name in self.judges:
            if name in places or name not in self.judged_by:
                fault = (
                    "is a reserved name; rename it"
                    if name in places
                    else f"is idle; give a measure `of: {name}`"
                )
                raise FieldError(("judges", name), fault)
        for role, model in self.other_models.items():
            place = places.get(role, ("judges", role))
            if model.rehearsal:
                raise FieldError(place, "is the reference worker, which is no model; give provider and name")
            if role != JUDGE and role in self.arms:
                raise FieldError(
                    ("arms", role), f"is also the name by which --base-url knows {'.'.join(place)}; rename it"
                )
            if place[0] == "memory" and not self.arms_with_systems:
                raise FieldError(place, "is for memory systems, and no arm has one; remove it")
        for name, measure in self.measures.items():
            if measure.of is not None:
                require_known(measure.of, [JUDGE, *self.judges], "judge", ("measures", name, "of"))
            if measure.of == JUDGE and not self.judge and len(self.models) > 1:
                raise FieldError(
                    ("measures", name, "of"), "would have each model judge itself; name one `judge`"
                )

    def _check_workload(self, arm: str) -> None:
        if "kind" in self.arms[arm].workload:
            raise FieldError(("arms", arm, "workload", "kind"), "cannot differ between arms; remove it")
        try:
            options_of("workload", self.workload_of(arm))
        except ValidationError as failure:
            place, sentence = explain(failure.errors()[0])
            raise FieldError(("arms", arm, "workload", *place), sentence) from None
