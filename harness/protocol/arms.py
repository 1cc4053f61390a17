"""Arms: named lists of channels, their presets, and the factors that cross them."""

from math import prod
from statistics import fmean
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
)

from harness.canonical import Json, canonical
from harness.protocol.base import FieldError, Spec, added
from harness.protocol.document import MAX_TEXT
from harness.protocol.parts import BUILT_IN, UnknownKind, settle
from harness.protocol.worker import Profile
from harness.text import choices

MAX_ARMS = 10_000

PRESETS: dict[str, list[Any]] = {
    "bare": [],
    "flat": ["flat_file"],
    "journal": [{"kind": "search", "over": "journal"}, {"kind": "orientation", "about": "journal"}],
    "pull": ["addresses", "search", "orientation"],
    "push": ["addresses", "search", "orientation", "touch"],
}


def _channels(item: Any, _: ValidatorFunctionWrapHandler, info: ValidationInfo) -> list[Json]:
    """The channels that one item of an arm's list stands for."""
    if not isinstance(item, str):
        return [settle("channel", item, info)]
    try:
        return [settle("channel", channel, info) for channel in PRESETS.get(item, [item])]
    except UnknownKind:
        remedy = choices(item, [*PRESETS, *BUILT_IN["channel"]])
        raise ValueError(f"that is no preset or channel; {remedy}") from None


def _latest(channels: list[Json]) -> list[Json]:
    """A kind that is named again keeps its place and takes the later options."""
    return list({channel["kind"]: channel for channel in channels}.values())


class Arm(Spec):
    channels: list[Annotated[Any, WrapValidator(_channels)]] = []
    workload: dict[str, JsonValue] = {}
    """Workload options that differ in this arm."""
    repetitions: Annotated[int, Field(ge=1)] | None = None
    levels: dict[str, str] = {}
    """The level of each factor that this arm stands at."""
    model: Profile | None = added(None)
    """The worker's model in this arm. Settings such as max_output come from `worker.model` unless given here."""

    @field_validator("model", mode="before")
    @classmethod
    def _named(cls, model: Any) -> Any:
        """`ollama/NAME` is short for a profile."""
        if isinstance(model, str):
            provider, _, name = model.partition("/")
            model = {"provider": provider, "name": name}
        if isinstance(model, dict) and not (model.get("provider") and model.get("name")):
            raise FieldError((), "needs a provider and a name, as in ollama/NAME or {provider: …, name: …}")
        return model

    @field_validator("channels")
    @classmethod
    def _flatten(cls, groups: list[list[Json]]) -> list[Json]:
        return _latest([channel for group in groups for channel in group])


def _shorthand(value: Any) -> Any:
    """`push` and `[push, recommend]` both mean `{channels: […]}`."""
    if isinstance(value, str):
        value = [value]
    return {"channels": value} if isinstance(value, list) else value


ArmSpec = Annotated[Arm, BeforeValidator(_shorthand)]


class Factor(Spec):
    levels: Annotated[dict[str, ArmSpec], Field(min_length=2)]
    """What each level adds to an arm."""
    arms: list[str] | None = None
    """The arms to cross. All of them, by default."""


def cross(arms: dict[str, Arm], factors: dict[str, Factor]) -> dict[str, Arm]:
    """Each arm once for each level of its factors, as `arm-level`, with factors in alphabetical order."""
    _check_size(arms, factors)
    crossed: dict[str, Arm] = {}
    for base, arm in arms.items():
        variants = [(base, arm)]
        for name, factor in sorted(factors.items()):
            if factor.arms is None or base in factor.arms:
                variants = [
                    (f"{stem}-{level}", _join(variant, extra, {"arm": base, name: level}))
                    for stem, variant in variants
                    for level, extra in factor.levels.items()
                ]
        for name, variant in variants:
            if name in crossed:
                raise FieldError((base,), f"gives a second arm named {name}; rename one")
            crossed[name] = variant
    return crossed


def _check_size(arms: dict[str, Arm], factors: dict[str, Factor]) -> None:
    """Refuse, before anything is crossed, more arms than the limit, or more text in them than a lock can hold."""
    mean_sizes = {name: fmean(map(_size, factor.levels.values())) for name, factor in factors.items()}
    count, size = 0, 0.0
    for base, arm in arms.items():
        crossing = [name for name, factor in factors.items() if factor.arms is None or base in factor.arms]
        variants = prod(len(factors[name].levels) for name in crossing)
        count += variants
        if count > MAX_ARMS:
            raise FieldError(
                (), f"with its factors, makes more than the limit of {MAX_ARMS:,} arms; cross fewer"
            )
        size += variants * (_size(arm) + sum(mean_sizes[name] for name in crossing))
    if size > MAX_TEXT:
        remedy = "move what the arms share to `workload`, or cross fewer"
        raise FieldError(
            (), f"with its factors, repeats text past the limit of {MAX_TEXT // 2**20} MiB; {remedy}"
        )


def _size(arm: Arm) -> int:
    return len(canonical([arm.channels, arm.workload, arm.levels]))


def _join(arm: Arm, extra: Arm, levels: dict[str, str]) -> Arm:
    return Arm.model_construct(
        channels=_latest(arm.channels + extra.channels),
        workload=arm.workload | extra.workload,
        repetitions=extra.repetitions or arm.repetitions,
        levels=arm.levels | levels,
        model=extra.model or arm.model,
    )
