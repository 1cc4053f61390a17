"""Validation errors as sentences: the file, the line, the field, what is wrong and what to do."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from harness.errors import BadInput
from harness.protocol.base import FieldError, Place
from harness.protocol.document import Document, dotted

M = TypeVar("M", bound=BaseModel)

MOST_LINES = 20

_NEEDS = {
    "int_type": "it must be a whole number in plain digits, with no quotes or leading zero",
    "float_type": "it must be a number such as 1.5, with no quotes or leading zero",
    "bool_type": "write true or false",
    "string_type": "it must be text, so put it in quotes",
    "dict_type": "it must be a mapping of keys to values",
    "model_type": "it must be a mapping of keys to values",
    "list_type": "it must be a list, such as [a, b]",
    "literal_error": "it must be {expected}",
    "greater_than_equal": "it must be at least {ge}",
    "greater_than": "it must be more than {gt}",
    "less_than_equal": "it must be at most {le}",
    "less_than": "it must be less than {lt}",
    "too_short": "it needs at least {min_length}",
}


def read(model: type[M], path: Path) -> M:
    return validated(model, Document(path))


def validated(model: type[M], document: Document, context: object = None) -> M:
    """A YAML file as a model, or `BadInput` with a line for each thing that is wrong."""
    try:
        return model.model_validate(document.data, context=context)
    except ValidationError as failure:
        lines: dict[Place, str] = {}
        for error in failure.errors():
            place, sentence = explain(error, document.spellings)
            line, written = document.locate(place)
            absent = error["type"] == "missing" or isinstance(_cause(error), FieldError)
            if absent and written[-1:] != place[-1:]:  # Name the field, though the author never wrote it.
                written = (*written, *place[-1:])
            name = dotted(written) or "the file"
            lines.setdefault(written, f"{line}: {name} {sentence}")
        more = [f"… and {len(lines) - MOST_LINES:,} more"] if len(lines) > MOST_LINES else []
        raise BadInput("\n".join([*lines.values()][:MOST_LINES] + more)) from None


def explain(error: Mapping[str, Any], spellings: Mapping[Place, str] | None = None) -> tuple[Place, str]:
    """One of pydantic's errors as a place, and the words that follow the place's name."""
    place, cause = tuple(error["loc"]), _cause(error)
    if isinstance(cause, FieldError):
        return (*place, *cause.path), str(cause)
    if error["type"] == "missing":
        return place, "is missing; add it"
    if template := _NEEDS.get(error["type"]):
        need = template.format_map(error.get("ctx", {}))
    else:
        need = str(cause) if cause else re.sub(r"^\w+ should", "it must", error["msg"])
    if error["input"] is None and error["type"] == "string_type" and not (spellings or {}).get(place):
        need = "fill it in"
    typed = None if isinstance(error["input"], str) else (spellings or {}).get(place)
    return place, f"is {typed[:60] if typed else shown(error['input'])}; {need}"


def shown(value: Any, width: int = 60) -> str:
    text = "empty" if value is None else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= width else text[: width - 1] + "…"


def _cause(error: Mapping[str, Any]) -> Any:
    return error.get("ctx", {}).get("error")
