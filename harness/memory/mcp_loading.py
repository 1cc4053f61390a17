"""How a workload's knowledge becomes calls to an MCP server's own tools."""

from collections.abc import Callable, Iterator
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
        names = BLANKS[self.each]
        try:
            empty, full = (filled(self.arguments, dict.fromkeys(names, text)) for text in ("", "text"))
        except (KeyError, ValueError):
            remedy = f"its blanks may be ${', $'.join(names)}; write $$ for a dollar sign"
            raise FieldError(("arguments",), f"has an unknown blank; {remedy}") from None
        if empty == full:
            raise FieldError(("arguments",), "has no blank, so it would load nothing; use $body, for example")
        if self.batch is not None:
            if not isinstance(self.arguments.get(self.batch), list):
                raise FieldError(("batch",), f"is {self.batch}; name an argument that is a list")
            if empty | {self.batch: None} != full | {self.batch: None}:
                raise FieldError(
                    ("batch",), f"needs every blank inside {self.batch}; move them, or drop batch"
                )
        return self

    def calls(self, knowledge: Knowledge) -> Iterator[tuple[int, Json]]:
        """For each call, how many items it carries, and its arguments."""
        items = [*knowledge.articles.values()] if self.each == "article" else [*knowledge.journal]
        size = BATCH if self.batch else 1
        for start in range(0, len(items), size):
            group = [filled(self.arguments, self._fields(item)) for item in items[start : start + size]]
            joined = {self.batch: [v for each in group for v in each[self.batch]]} if self.batch else {}
            yield len(group), group[0] | joined

    def _fields(self, item: object) -> dict[str, str]:
        values = {name: getattr(item, name) for name in BLANKS[self.each]}
        return {name: value if isinstance(value, str) else ", ".join(value) for name, value in values.items()}


def filled(template: Any, fields: dict[str, str]) -> Any:
    return map_strings(lambda text: Template(text).substitute(fields), template)


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """A JSON value with each string changed. Keys stay as they are."""
    if isinstance(value, dict):
        return {key: map_strings(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(change, item) for item in value]
    return change(value) if isinstance(value, str) else value
