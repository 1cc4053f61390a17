"""What every part of a protocol has in common."""

from string import Template
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from harness.text import choices

T = TypeVar("T")
Place = tuple[str | int, ...]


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
                    raise FieldError((key,), f"is not a known key; {choices(key, known)}")
        return value


def added(default: T) -> T:
    """The default of a field that came after a release. It stays out of the lock, so no older digest changes."""
    field: T = Field(default=default, exclude_if=lambda value: value == default)
    return field


Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""Text that may be written as a whole number without quotes."""


def blanks(*names: str, needs: tuple[str, ...] = ()) -> AfterValidator:
    """Checks a prompt template, whose blanks are written `$name`, and which must use those that it `needs`."""

    def check(text: str) -> str:
        template = Template(text)
        if not template.is_valid() or not set(template.get_identifiers()) <= set(names):
            raise ValueError(f"its blanks may be ${', $'.join(names)}; write $$ for a dollar sign")
        for name in (name for name in needs if name not in template.get_identifiers()):
            raise ValueError(f"it must hold ${name}, or the worker is never told its task")
        return text

    return AfterValidator(check)
