"""What every reader of another program's results gives back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from harness.inputs.json_tables import flattened

ARM = "arm"
ERROR = "error"
"""The column that says why a harness's sample failed. It is blank for any other sample."""


class Record(NamedTuple):
    place: str
    """Where it is in its file, such as `sample 3, epoch 1`. Blank if it is the whole file."""
    fields: dict[str, str]


@dataclass(frozen=True)
class Harness:
    """The columns that have a meaning in one harness's records."""

    name: str
    item: str
    """What was asked. Arms are paired on it."""
    repeat: str | None = None
    """Tells apart one arm's tries at an item. If the records lack it, they are numbered in turn."""
    checksum: str | None = None
    """Equal wherever the item really is the same."""
    variant: str | None = None
    """Tells apart several scorings of one reply, of which the user must choose one."""


@dataclass
class Log:
    records: list[Record]
    harness: Harness | None = None
    outcomes: list[str] = field(default_factory=list)
    """The columns that could be the default outcome."""
    notes: list[str] = field(default_factory=list)
    separator: str | None = None


class Shape(BaseModel):
    """The part of a foreign object that is read. Its other keys are ignored."""

    model_config = ConfigDict(defer_build=True, protected_namespaces=())


def as_fields(values: dict[str, Any]) -> dict[str, str]:
    """As text, with null as a blank and a nested field as a column such as `metadata.topic`."""
    return dict(flattened(values))


def first_line(error: str) -> str:
    return error.strip().partition("\n")[0][:200] or "an error"
