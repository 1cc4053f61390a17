"""The user's own files as an arm: AGENTS.md, CLAUDE.md or skills, added, replaced or removed."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from harness.protocol.base import FieldError, Spec
from harness.session.interfaces import Channel
from harness.session.workspace import Workspace, parents, relative


def _inside(path: str) -> str:
    name = relative(path)
    if not name or path.startswith(("/", "~")) or name.split("/")[0] == ".git" or "\0" in name:
        raise ValueError("it must be a path from the repository's root, such as AGENTS.md or .claude/skills")
    return name


Inside = Annotated[str, AfterValidator(_inside)]


class OwnFiles(Channel):
    class Options(Spec):
        add: dict[Inside, str | dict[Inside, str]] = {}
        """A path with its text, or a folder with its files. Either takes the place of what is there."""
        remove: list[Inside] = []
        """Files or folders. One that a repository lacks is passed over."""

        @model_validator(mode="after")
        def _does_something(self) -> Self:
            if not (self.add or self.remove):
                raise FieldError((), "changes nothing; give it `add` or `remove`")
            if both := self.add.keys() & set(self.remove):
                raise FieldError(("remove",), f"has {min(both)}, which `add` replaces anyway; name it once")
            return self

    options: Options
    unlogged = ("evidence",)
    _earlier: Workspace | None = None

    def start(self) -> None:
        """A later session finds the added files as the worker left them, even in another repository."""
        workspace, options = self.session.workspace, self.options
        if workspace is self._earlier:
            return
        added = dict(self._as_left(self._earlier) if self._earlier else self._as_given())
        for path in (*options.remove, *options.add):
            for name in workspace.under(path):
                del workspace.files[name]
        for path in added:
            for parent in parents(path):
                workspace.files.pop(parent, None)  # Such as a link to a folder of skills.
        workspace.files |= added
        self._earlier = workspace

    def _as_given(self) -> Iterator[tuple[str, bytes]]:
        for path, given in self.options.add.items():
            texts = {path: given} if isinstance(given, str) else {f"{path}/{n}": t for n, t in given.items()}
            for name, text in texts.items():
                yield name, (text.removesuffix("\n") + "\n").encode(errors="replace")

    def _as_left(self, workspace: Workspace) -> Iterator[tuple[str, bytes]]:
        return ((name, workspace.files[name]) for path in self.options.add for name in workspace.under(path))
