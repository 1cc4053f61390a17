"""What every part of a protocol has in common."""

from pydantic import BaseModel, ConfigDict


class Spec(BaseModel):
    """Strict and immutable: an unknown key or a value of the wrong type is an error."""

    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
    )


class FieldError(ValueError):
    """Raised by a validator to blame a field below the model that it validates."""

    def __init__(self, path: tuple[str | int, ...], message: str) -> None:
        super().__init__(message)
        self.path = path
