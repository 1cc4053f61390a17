"""Preregistered studies of agent memory: freeze a protocol, run it, and read the sealed deposit."""

from pkgutil import resolve_name
from typing import Any

_PUBLIC = {
    "amend": "harness.runner.amending",
    "estimate": "harness.analysis.estimators",
    "freeze": "harness.runner.freezing",
    "run": "harness.runner.run",
    "BadInput": "harness.errors",
    "Refused": "harness.errors",
}
"""Each name is imported when it is first used, so that the command line starts at once."""

__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return resolve_name(f"{_PUBLIC[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
