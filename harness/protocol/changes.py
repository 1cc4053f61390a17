"""Differences between two plans, in the form that amendments store."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from os.path import commonprefix
from typing import Any

from harness.canonical import Json, canonical
from harness.protocol.base import Place
from harness.protocol.document import dotted
from harness.protocol.explain import shown


def diff(before: Any, after: Any, path: Place = (), *, into_lists: bool = False) -> Iterator[Json]:
    """Each change as `{path, before?, after?}`. Stored changes replace a list whole."""
    if canonical(before) == canonical(after):
        return
    if into_lists and isinstance(before, list) and isinstance(after, list):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if not (isinstance(before, dict) and isinstance(after, dict)):
        yield {"path": list(path), "before": before, "after": after}
        return
    for key in before | after:
        if key not in after:
            yield {"path": [*path, key], "before": before[key]}
        elif key not in before:
            yield {"path": [*path, key], "after": after[key]}
        else:
            yield from diff(before[key], after[key], (*path, key), into_lists=into_lists)


def apply(plan: Json, changes: Iterable[Json]) -> Json:
    plan = deepcopy(plan)
    for change in changes:
        *parents, key = change["path"]
        holder = plan
        for parent in parents:
            holder = holder.setdefault(parent, {})
        if "after" in change:
            holder[key] = change["after"]
        else:
            holder.pop(key, None)
    return plan


def describe(changes: Iterable[Json]) -> list[str]:
    """A line for each changed field, named as the protocol's author would name it."""
    lines = []
    for whole in changes:
        both = "before" in whole and "after" in whole
        path = tuple(whole["path"])
        for change in diff(whole["before"], whole["after"], path, into_lists=True) if both else [whole]:
            name = dotted(tuple(change["path"])).removeprefix("protocol.")
            if "before" not in change:
                lines.append(f"{name} was added: {shown(change['after'])}")
            elif "after" not in change:
                lines.append(f"{name} was removed")
            else:
                lines.append(f"{name} changed from {' to '.join(_apart(change['before'], change['after']))}")
    return lines


def summary(found: Sequence[Json], most: int = 10) -> str:
    """The changes at their source: a changed field of the protocol moves many digests with it."""
    for part in ("protocol", "texts", "corpus"):
        if causes := [change for change in found if change["path"][0] == part]:
            found = causes
            break
    lines = describe(found)
    if len(lines) > most:
        lines[most:] = [f"and {len(lines) - most} more"]
    return "".join(f"\n  {line}" for line in lines)


def _apart(before: Any, after: Any) -> tuple[str, str]:
    """Two values for one line. Long texts are shown from just before where they part."""
    if isinstance(before, str) and isinstance(after, str):
        start = len(commonprefix([before, after])) - 20  # noqa: RUF071 (these are texts, not paths)
        if start > 0:
            before, after = "…" + before[start:], "…" + after[start:]
    return shown(before), shown(after)
