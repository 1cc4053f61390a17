"""What an MCP tool returned, and the text that stands for it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness.canonical import Json
from harness.models.untrusted import load, obj

_LINK_FIELDS = ("type", "uri", "name", "title", "description")


@dataclass(frozen=True)
class Result:
    blocks: list[Json]
    structured: Any
    """None if there was no structured content."""
    error: bool
    """Whether it is the tool's own error."""

    @property
    def texts(self) -> list[str]:
        return [text for block in self.blocks if (text := _text(block)) is not None]

    def shown(self, left_out: Callable[[str], str], *, whole: bool) -> str:
        """`whole` adds resource links, and structured content that the text does not already give."""
        lines = []
        for block in self.blocks:
            if (text := _text(block)) is not None:
                lines.append(text)
            elif whole and block["type"] == "resource_link":
                lines.append(_as_json({name: block[name] for name in _LINK_FIELDS if name in block}))
            else:
                lines.append(left_out(block["type"]))
        if self.structured is not None and (not lines or (whole and not self._text_says_it_all())):
            lines = [*filter(None, lines), _as_json(self.structured)]
        return "\n".join(lines)

    def _text_says_it_all(self) -> bool:
        """Servers repeat their data as text: whole or item by item, and often less a wrapper of one field."""
        data = [self.structured]
        if len(obj(self.structured)) == 1:
            data += self.structured.values()
        texts, values = self.texts, [load(text) for text in self.texts]
        return any(each in [texts, values, *texts, *values] for each in data)


def _text(block: Json) -> str | None:
    """Of a text block, or of a resource that it embeds."""
    return obj(block.get("resource", block)).get("text")


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
