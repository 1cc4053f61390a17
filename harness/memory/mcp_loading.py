"""How a workload's knowledge becomes calls to an MCP server's own tools."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from string import Template
from typing import Any, Literal, Self

from pydantic import JsonValue, model_validator

from harness.canonical import Json
from harness.protocol.base import FieldError, Spec
from harness.session.knowledge import Knowledge

BATCH = 200
BLANKS = {
    "article": ("address", "capsule", "body", "updated"),
    "entry": ("name", "logged", "subjects", "body"),
}


class Load(Spec):
    each: Literal["article", "entry"] = "article"
    tool: str
    arguments: dict[str, JsonValue]
    """Any string in it may have blanks, written `$name`."""
    batch: str | None = None
    """A list among the arguments, in which many items may travel in one call."""

    @model_validator(mode="after")
    def _has_usable_blanks(self) -> Self:
        if not blanks_in(self.arguments, BLANKS[self.each]):
            raise FieldError(("arguments",), "has no blank, so it would load nothing; use $body, for example")
        check_batch(self.arguments, self.batch)
        if self.batch is not None and blanks_in(self.arguments | {self.batch: None}):
            raise FieldError(("batch",), f"needs every blank inside {self.batch}; move them, or drop batch")
        return self

    def calls(self, knowledge: Knowledge) -> Iterator[tuple[int, Json]]:
        """For each call, how many items it carries, and its arguments."""
        items = [*knowledge.articles.values()] if self.each == "article" else [*knowledge.journal]
        return batched((filled(self.arguments, self._fields(item)) for item in items), self.batch)

    def _fields(self, item: object) -> dict[str, str]:
        values = {name: getattr(item, name) for name in BLANKS[self.each]}
        return {name: value if isinstance(value, str) else ", ".join(value) for name, value in values.items()}


def blanks_in(arguments: Json, allowed: Sequence[str] | None = None) -> set[str]:
    """For a validator of `arguments`. Any blank that is not `allowed` is an error."""
    texts: list[str] = []
    map_strings(texts.append, arguments)
    templates = list(map(Template, texts))
    found = {name for template in templates for name in template.get_identifiers()}
    if allowed is not None and not (found <= set(allowed) and all(map(Template.is_valid, templates))):
        remedy = f"its blanks may be ${', $'.join(allowed)}; write $$ for a dollar sign"
        raise FieldError(("arguments",), f"has an unknown blank; {remedy}")
    return found


def check_batch(arguments: Json, batch: str | None) -> None:
    if batch is not None and not isinstance(arguments.get(batch), list):
        raise FieldError(("batch",), f"is {batch}; name an argument that is a list")


def batched(calls: Iterable[Json], batch: str | None) -> Iterator[tuple[int, Json]]:
    """Neighbours that differ only in their list `batch` become one call. Each comes with how many it joins."""
    if batch is None:
        yield from ((1, call) for call in calls)
        return
    for _, alike in groupby(calls, key=lambda call: call | {batch: None}):
        neighbours = list(alike)
        for start in range(0, len(neighbours), BATCH):
            group = neighbours[start : start + BATCH]
            yield len(group), group[0] | {batch: [item for call in group for item in call[batch]]}


def filled(template: Any, fields: Mapping[str, object]) -> Any:
    """A string that is one blank and no more becomes that field's value, and so may become a number."""
    lone = {f"${name}": value for name, value in fields.items()}
    return map_strings(
        lambda text: lone[text] if text in lone else Template(text).substitute(fields), template
    )


def map_strings(change: Callable[[str], Any], value: Any, *, keys: bool = False) -> Any:
    """A JSON value with each string changed. Keys stay as they are, unless `keys` is true."""
    if isinstance(value, dict):
        return {
            change(key) if keys else key: map_strings(change, item, keys=keys) for key, item in value.items()
        }
    if isinstance(value, list):
        return [map_strings(change, item, keys=keys) for item in value]
    return change(value) if isinstance(value, str) else value
