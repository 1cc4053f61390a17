"""A session's `file` events against what the worker's own `write` and `edit` calls made."""

import posixpath
from dataclasses import dataclass, field

from verifier.faults import brief
from verifier.logs.arms import Arm
from verifier.logs.conduct import Faults
from verifier.values import Object

_ROOT = "/workspace/"


@dataclass
class _Session:
    """What the calls so far show of the work tree, by path."""

    opaque: bool = False  # A shell ran, and may have changed anything.
    first: dict[str, str] = field(default_factory=dict)  # A whole file, read before it was changed.
    made: dict[str, str | None] = field(
        default_factory=dict
    )  # None after an edit of a file that was not read.
    logged: dict[str, tuple[int, str | None]] = field(default_factory=dict)


class WorkTrees:
    """`doubted` counts the changes that the calls could neither confirm nor contradict."""

    def __init__(self) -> None:
        self.doubted = 0

    def check(self, events: list[Object], arm: Arm) -> Faults:
        file_tools = {"read", "write", "edit"}.intersection(
            () if arm.agent else arm.workload.get("tools", ())
        )
        session = _Session()
        for number, event in enumerate(events, 1):
            kind = event["type"]
            if kind == "tool":
                session.opaque |= event["name"] == "bash"
                if event["name"] in file_tools and not event["error"]:
                    _apply(session, event["name"], event["arguments"], events[number]["content"], arm)
            elif kind == "file":
                session.logged[event["path"]] = number, event["content"]
            elif kind in ("session", "end"):
                yield from self._compare(session, number, arm)
                session = _Session(opaque=arm.agent is not None)

    def _compare(self, session: _Session, end: int, arm: Arm) -> Faults:
        if session.opaque:
            self.doubted += len(session.logged)
            return
        for path, (number, content) in session.logged.items():
            if path not in session.made:
                yield number, f"no call of the worker's wrote {brief(path)}"
            elif (made := session.made[path]) is None or _is_partial(content, made, arm):
                self.doubted += 1
            elif content != made:
                yield number, f"{brief(path)} does not hold what the worker's calls wrote"
        for path in sorted(session.made.keys() - session.logged.keys()):
            if path not in session.first:
                self.doubted += 1  # It may have been written as it already stood.
            elif session.made[path] != session.first[path]:
                yield end, f"the worker changed {brief(path)}, but the session has no `file` event for it"


def _apply(session: _Session, tool: str, arguments: Object, result: str, arm: Arm) -> None:
    written = arguments["path"].strip().replace("\\", "/")
    path = posixpath.normpath(posixpath.join(_ROOT, written)).removeprefix(_ROOT)
    if tool == "read":
        whole = len(result) < arm.workload["read_window"] and arm.is_whole(result)
        if whole and not arguments.get("offset") and path not in session.made:
            session.first[path] = result
    elif tool == "write":
        session.made[path] = _stored(arguments["content"])
    else:
        text = session.made.get(path, session.first.get(path))
        session.made[path] = (
            None if text is None else _stored(text.replace(arguments["old"], arguments["new"]))
        )


def _stored(text: str) -> str:
    return text.encode(errors="replace").decode()


def _is_partial(content: str | None, made: str, arm: Arm) -> bool:
    """Whether the event says that it was cut, and so is not the whole file."""
    if not content or content == made:
        return False
    mark = arm.wording["session.cut"].replace("{length}", str(len(made)))
    return content.endswith(mark) and made.startswith(content[: -len(mark)])
