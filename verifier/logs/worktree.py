"""Check 11, "Files": a session's `file` events against what the worker's own `write` and `edit` calls made."""

import posixpath
from dataclasses import dataclass, field

from verifier.faults import quote
from verifier.logs.arms import LockedArm
from verifier.logs.events import Breaches, CellLog
from verifier.values import Object, remembered

_ROOT = "/workspace/"
_UNSETTLED = "changes to files that the worker's calls do not settle are as logged"


@dataclass
class _KnownFiles:
    """What a session's events so far show of its files, by path."""

    opaque: bool = False  # A shell or an outside agent ran, and may have changed anything.
    first: dict[str, str] = field(default_factory=dict)  # A whole file, read before it was changed.
    made: dict[str, str | None] = field(default_factory=dict)  # None after an edit of an unread file.
    logged: dict[str, tuple[int, str | None]] = field(default_factory=dict)  # An event's line and content.


def files(log: CellLog) -> Breaches:
    arm, known = log.arm, _KnownFiles()
    file_tools = set() if arm.agent else {"read", "write", "edit"}.intersection(arm.workload.get("tools", ()))
    for number, event in log.of("tool", "file", "session", "end"):
        kind = event["type"]
        if kind == "tool":
            known.opaque |= event["name"] == "bash"
            if event["name"] in file_tools and not event["error"]:
                _apply(known, event["name"], event["arguments"], log.events[number]["content"], arm)
        elif kind == "file":
            known.logged[event["path"]] = number, event["content"]
        elif kind in ("session", "end"):
            yield from _compare(known, number, log)
            known = _KnownFiles(opaque=arm.agent is not None or arm.workload["kind"] == "tasks")


def _compare(known: _KnownFiles, end: int, log: CellLog) -> Breaches:
    if known.opaque:
        log.unchecked[_UNSETTLED] += len(known.logged)
        return
    for path, (number, content) in known.logged.items():
        if path not in known.made:
            yield number, f"no call of the worker's wrote {quote(path)}"
        elif (made := known.made[path]) is None or _is_partial(content, made, log.arm):
            log.unchecked[_UNSETTLED] += 1
        elif content != made:
            yield number, f"{quote(path)} does not hold what the worker's calls wrote"
    for path in sorted(known.made.keys() - known.logged.keys()):
        if path not in known.first:
            log.unchecked[_UNSETTLED] += 1  # It may have been written as it already stood.
        elif known.made[path] != known.first[path]:
            yield end, f"the worker changed {quote(path)}, but the session has no `file` event for it"


def _apply(known: _KnownFiles, tool: str, arguments: Object, result: str, arm: LockedArm) -> None:
    path = _resolved(arguments["path"].strip())
    if tool == "read":
        whole = len(result) < arm.workload["read_window"] and arm.is_whole(result)
        if (
            whole
            and not arguments.get("offset")
            and path not in known.made
            and "rewrite_results" not in arm.may
        ):
            known.first[path] = result
    elif tool == "write":
        known.made[path] = _stored(arguments["content"])
    else:
        text = known.made.get(path, known.first.get(path))
        known.made[path] = None if text is None else _stored(text.replace(arguments["old"], arguments["new"]))


@remembered
def _resolved(written: str) -> str:
    return posixpath.normpath(posixpath.join(_ROOT, written.replace("\\", "/"))).removeprefix(_ROOT)


def _stored(text: str) -> str:
    """The text as a file holds it: a lone surrogate becomes `?`."""
    return text.encode(errors="replace").decode()


def _is_partial(content: str | None, made: str, arm: LockedArm) -> bool:
    """Whether the event says that it was cut, and so is not the whole file."""
    if not content or content == made:
        return False
    mark = arm.wording["session.cut"].replace("{length}", str(len(made)))
    return content.endswith(mark) and made.startswith(content[: -len(mark)])
