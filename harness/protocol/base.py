"""What every part of a protocol has in common."""

from functools import cache
from string import Template
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from harness.text import choices

T = TypeVar("T")
Place = tuple[str | int, ...]
_ADDED: dict[str, JsonValue] = {"x-added": True}


class FieldError(ValueError):
    """Raised by a validator to blame a field below the model that it validates."""

    def __init__(self, path: Place, message: str) -> None:
        super().__init__(message)
        self.path = path


class Spec(BaseModel):
    """Strict and immutable: an unknown key or a value of the wrong type is an error."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        if isinstance(value, dict):
            known = {field.alias or name for name, field in cls.model_fields.items()}
            for key in value:
                if key not in known:
                    remedy = choices(key, known)
                    if remedy.startswith("choose from"):
                        remedy = f"indent it further if it belongs to the key above, or {remedy}"
                    raise FieldError((key,), f"is not a known key; {remedy}")
        return value

    @model_serializer(mode="wrap")
    def _without_unused_additions(self, dump: SerializerFunctionWrapHandler) -> Any:
        fields = dump(self)
        for name in _additions(type(self)):
            if name not in self.model_fields_set or getattr(self, name) is None:
                fields.pop(name, None)
        return fields


@cache
def _additions(model: type[BaseModel]) -> list[str]:
    return [name for name, field in model.model_fields.items() if field.json_schema_extra == _ADDED]


def added(default: T) -> T:
    """The default of a field that came after format 1. The lock holds the field only where it was given a value.

    So an older protocol keeps its digest, and a lock that lacks the field means this default.
    """
    field: T = Field(default=default, json_schema_extra=_ADDED)
    return field


Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""Text that may be written as a whole number without quotes."""


def blanks(*names: str, needs: tuple[str, ...] = ()) -> AfterValidator:
    """Checks a prompt template, whose blanks are written `$name`, and which must use those that it `needs`."""

    def check(text: str) -> str:
        template = Template(text)
        if not template.is_valid() or not set(template.get_identifiers()) <= set(names):
            raise ValueError(f"its blanks may be ${', $'.join(names)}; write $$ for a dollar sign")
        for name in needs:
            if name not in template.get_identifiers():
                raise ValueError(f"it must hold ${name}, or the worker is never told its task")
        return text

    return AfterValidator(check)
