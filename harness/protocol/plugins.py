"""Other people's code, named as `module:Class` or by an entry point. Only `load` runs any of it."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import invalidate_caches, metadata, util
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from harness.canonical import Json

GROUPS = ("workload", "channel", "retriever", "scorer", "agent", "system", "model")
_TARGET = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


class Reading(NamedTuple):
    folder: Path | None = None
    """The protocol's folder, where a plug-in's module may lie."""
    inert: bool = False
    """Take a plug-in's options on trust, and import nothing."""
    unused: tuple[str, ...] = ()
    """The groups of parts for which that holds anyway."""


READING = ContextVar("reading", default=Reading())  # noqa: B039


@contextmanager
def reading(folder: Path | None, *, inert: bool = False, unused: tuple[str, ...] = ()) -> Iterator[None]:
    token = READING.set(Reading(folder, inert, unused))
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
    """Import a plug-in, or raise ValueError."""
    module = top_module(name)
    locate(module)
    try:
        return resolve_name(name)
    except Exception as error:
        absent = error.name if isinstance(error, ModuleNotFoundError) else None
        if absent == module:
            remedy = f"install it, or put {module}.py beside the protocol"
        else:
            remedy = f"install the package that has {absent}" if absent else "mend it"
        raise ValueError(f"{name} cannot be imported ({type(error).__name__}: {error}); {remedy}") from None


def top_module(name: str) -> str:
    return re.split("[.:]", name)[0]


def locate(module: str) -> ModuleSpec | None:
    """Find a module without running it: an installed one, or else one beside the protocol or in this folder."""
    invalidate_caches()
    if module in sys.modules:
        return sys.modules[module].__spec__
    if util.find_spec(module) is None:
        for folder in filter(None, (READING.get().folder, Path())):
            if PathFinder.find_spec(module, [str(folder.resolve())]):
                sys.path.append(str(folder.resolve()))
                break
    return util.find_spec(module)


def named(protocol: Json) -> list[str]:
    """Each plug-in that a protocol names, as `module:Class`."""
    worker = protocol["worker"] or {"model": {"provider": ""}}
    models = [
        worker["model"],
        protocol.get("judge"),
        *protocol.get("judges", {}).values(),
        protocol.get("memory", {}).get("model"),
        *(arm.get("model") for arm in protocol["arms"].values()),
    ]
    providers = [model["provider"] for model in models if model]
    kinds = {*providers, *_kinds([protocol["workload"], worker, protocol["arms"]])}
    return sorted({found for kind in kinds for group in GROUPS if (found := target(group, kind))})


def replayed(protocol: Json) -> list[str]:
    """Those that a replay imports: not the models or the memory systems, whose work is all on record."""
    channels = (channel for arm in protocol["arms"].values() for channel in arm["channels"])
    systems = Counter(channel["system"]["kind"] for channel in channels if channel["kind"] == "memory")
    kinds = Counter(_kinds([protocol["workload"], protocol["worker"], protocol["arms"]])) - systems
    return sorted({found for kind in kinds for group in GROUPS if (found := target(group, kind))})


def _kinds(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(value.get("kind"), str):
            yield value["kind"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _kinds(item)
