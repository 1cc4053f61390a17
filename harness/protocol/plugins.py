"""Other people's code, named as `module:Class` or by an entry point. Only `load` runs any of it."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import invalidate_caches, metadata, util
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from harness.canonical import Json

GROUPS = ("workload", "channel", "retriever", "agent", "model")
_TARGET = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


class Reading(NamedTuple):
    folder: Path | None = None
    """The protocol's folder, where a plug-in's module may lie."""
    inert: bool = False
    """Take a plug-in's options on trust, and import nothing."""


READING = ContextVar("reading", default=Reading())  # noqa: B039


@contextmanager
def reading(folder: Path, *, inert: bool = False) -> Iterator[None]:
    token = READING.set(Reading(folder, inert))
    try:
        yield
    finally:
        READING.reset(token)


@cache
def registered(group: str) -> dict[str, str]:
    """The installed entry points of `prereg_harness.<group>s`, by name."""
    return {
        point.name: f"{point.module}:{point.attr}"
        for point in metadata.entry_points(group=f"prereg_harness.{group}s")
    }


def target(group: str, kind: str) -> str | None:
    """The `module:Class` that a kind stands for, if it is a plug-in."""
    return kind if _TARGET.fullmatch(kind) else registered(group).get(kind)


def load(name: str) -> Any:
    """Import a plug-in: an installed one, or else one beside the protocol or in the current folder."""
    folders = [str(folder.resolve()) for folder in (READING.get().folder, Path()) if folder]
    module = name.partition(":")[0].partition(".")[0]
    invalidate_caches()
    if module not in sys.modules and util.find_spec(module) is None:
        sys.path += [
            folder for folder in folders if any(Path(folder, module + end).exists() for end in (".py", ""))
        ][:1]
    try:
        return resolve_name(name)
    except Exception as error:
        remedy = (
            f"install it, or put {module}.py beside the protocol"
            if getattr(error, "name", "") == module
            else "mend it"
        )
        raise ValueError(f"{name} cannot be imported ({type(error).__name__}: {error}); {remedy}") from None


def named(protocol: Json) -> list[str]:
    """Each plug-in that a protocol names, as `module:Class`."""
    worker = protocol["worker"] or {"model": {"provider": ""}}
    kinds = {worker["model"]["provider"], *_kinds([protocol["workload"], worker, protocol["arms"]])}
    return sorted({found for kind in kinds for group in GROUPS if (found := target(group, kind))})


def _kinds(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(value.get("kind"), str):
            yield value["kind"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _kinds(item)


def source(name: str) -> dict[str, bytes]:
    """The Python files of the top-level module or package that a loaded plug-in belongs to."""
    module = sys.modules.get(name.partition(":")[0].partition(".")[0])
    roots = map(Path, getattr(module, "__path__", None) or filter(None, [getattr(module, "__file__", None)]))
    paths = {
        path: root.parent for root in roots for path in ([root] if root.is_file() else root.rglob("*.py"))
    }
    return {f"plugins/{path.relative_to(top).as_posix()}": path.read_bytes() for path, top in paths.items()}
