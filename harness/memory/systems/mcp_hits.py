"""Finding a search's hits in the JSON that an MCP tool returned."""

import json
from typing import Any

from harness.memory.mcp_results import Result
from harness.memory.systems.system import Hit
from harness.models.untrusted import load, obj
from harness.protocol.base import Spec


class Unreadable(Exception):
    """The options do not fit the result. Finding nothing instead would be scored as the system's own failure."""


class ResultList(Spec):
    """Each is a path: the names of fields, joined by dots. An empty one is the value itself."""

    at: str = ""
    """The list, in the structured content or in JSON text."""
    text: str = ""
    """In each item of the list."""
    source: str | None = None
    """In each item: the `$id` of the document that it came from, or a list of them."""

    def hits(self, result: Result) -> list[Hit]:
        return [self._hit(item) for item in self._items(result)]

    def _items(self, result: Result) -> list[Any]:
        values = [load(text) for text in result.texts]
        for value in (result.structured, *values):
            if isinstance(items := _follow(value, self.at), list):
                return items
        if not self.at and None not in values and (values or not result.structured):
            return values  # One block for each item, as the Python SDK sends a list.
        if not result.blocks and result.structured is None:
            return []
        raise Unreadable(
            f"has no list at {self.at or 'its top'}; mend search.results.at, "
            "or set search.nothing if this is how it says that it found nothing"
        )

    def _hit(self, item: Any) -> Hit:
        if (text := _follow(item, self.text)) is None:
            raise Unreadable(f"has an item with no {self.text or 'value'}; mend search.results.text")
        sources = None if self.source is None else _follow(item, self.source)
        return Hit("\n".join(_strings(text)), _strings(sources))


def _follow(value: Any, path: str) -> Any:
    for name in filter(None, path.split(".")):
        value = obj(value).get(name)
    return value


def _strings(value: Any) -> list[str]:
    """A value, or each of a list, as text."""
    values = value if isinstance(value, list) else [value]
    present = [each for each in values if each is not None]
    return [each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in present]
