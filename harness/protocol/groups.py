"""Groups: the cells whose labels meet some conditions, such as one category of question."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, JsonValue

from harness.errors import BadInput
from harness.inputs.table import Table, clean, fold
from harness.inputs.text_tables import read_text_table
from harness.protocol.base import Place
from harness.protocol.written import Included
from harness.text import read_text

ID_COLUMNS = ["question id", "id", "qid"]


def _condition(value: Any) -> Any:
    """As the condition of a measure, with every label as text."""
    if isinstance(value, dict):
        if value.keys() == {"not"}:
            return {"not": _condition(value["not"])}
        if value.keys() == {"in"}:
            return _condition(value["in"])
    values = value if isinstance(value, list) else [value]
    if not values or not all(type(each) in (str, int) for each in values):
        raise ValueError("give a label's value, a list of them, or {not: …} around either")
    return {"in": [str(each) for each in values]}


Group = Annotated[dict[str, Annotated[JsonValue, BeforeValidator(_condition)]], Field(min_length=1)]


def holds(group: Mapping[str, Any], labels: Mapping[str, str]) -> bool:
    return all(_meets(condition, labels.get(name)) for name, condition in group.items())


def _meets(condition: Mapping[str, Any], label: str | None) -> bool:
    return not _meets(condition["not"], label) if "not" in condition else label in condition["in"]


def listed(value: Any, _: Place) -> Any:
    """An included file stands for the ids in it."""
    return listed_ids(value.path) if isinstance(value, Included) and not value.folder else value


def listed_ids(path: Path) -> list[str]:
    if not (ids := _ids(path)):
        raise BadInput(f"{path} holds no id; give one to a line, or a table with a column question_id")
    return ids


def _ids(path: Path) -> list[str]:
    """A table's column of ids, or else one id to a line."""
    text, table = read_text(path), Table(path, b"")
    lines = [each for each in map(clean, text.split("\n")) if each]
    if not any(mark in line for line in lines for mark in ',;|\t"{['):
        return [each for each in lines if fold(each) not in ID_COLUMNS]
    read_text_table(table, text, [ID_COLUMNS])
    column = next((name for name in ID_COLUMNS if table.named([name])), None)
    if column is None:
        raise table.lacks(ID_COLUMNS)
    return [each for each in table.texts(column).values() if each]
