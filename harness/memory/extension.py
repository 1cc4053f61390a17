"""Extensions of an outside agent, as a channel, so that arms can differ in them."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from harness.models.untrusted import obj
from harness.protocol.base import FieldError, Spec, added
from harness.session.interfaces import Channel
from harness.session.workspace import PlainPath

MANIFEST = "package.json"
_INDEXES = ("index.ts", "index.js")
_NOT_CODE = (".md", ".txt", ".json", ".d.ts", ".map")


class Extension(Channel):
    class Options(Spec):
        files: Annotated[dict[PlainPath, str], Field(min_length=1)]
        """Name to text, so the lock holds each whole."""
        loads: Literal["every_file", "entry_points"] = added("every_file")
        """Whether the agent is told to load each file that is not in a subfolder, or only the entry points."""

        @model_validator(mode="after")
        def _has_an_entry_point(self) -> Self:
            if self.loads == "entry_points":
                _entry_points(self.files)
            return self

    options: Options

    def programs(self) -> list[str]:
        return [f"agent extension {name}" for name in self.entry_points()]

    def extensions(self) -> Mapping[str, str]:
        return self.options.files

    def entry_points(self) -> Sequence[str]:
        return (
            _entry_points(self.options.files)
            if self.options.loads == "entry_points"
            else super().entry_points()
        )


def _entry_points(files: Mapping[str, str]) -> list[str]:
    """What the manifest lists for Pi; or else the index; or else the manifest's `main`; or else each script."""
    try:
        manifest = obj(json.loads(files.get(MANIFEST, "{}")))
    except (ValueError, RecursionError) as error:
        raise FieldError(("files",), f"has a {MANIFEST} that is not JSON ({error}); mend it") from None
    listed = obj(manifest.get("pi")).get("extensions")
    if not listed and manifest.get("main") and not files.keys() & _INDEXES:
        listed = manifest["main"]
    if not listed:
        if found := _in_folder(files, ""):
            return found
        raise FieldError(
            ("files",), f"has nothing to load; add an index.js, or list pi.extensions in a {MANIFEST}"
        )
    entries = [str(each) for each in (listed if isinstance(listed, list) else [listed])]
    unwanted = {name for entry in entries if entry.startswith("!") for name in _named(files, entry[1:])}
    found = []
    for entry in (entry for entry in entries if not entry.startswith("!")):
        if not (named := _named(files, entry)):
            remedy = "include the package as it is published, or build it first"
            raise FieldError(("files",), f"lacks {entry}, which its {MANIFEST} names; {remedy}")
        found += [name for name in named if name not in unwanted]
    return list(dict.fromkeys(found))


def _named(files: Mapping[str, str], entry: str) -> list[str]:
    """An entry is a file, a pattern or a folder."""
    path = posixpath.normpath(entry)
    if path in files:
        return [path]
    matches = (name for name in files if fnmatchcase(name, path))
    at_its_depth = sorted(name for name in matches if "**" in path or name.count("/") == path.count("/"))
    return at_its_depth or _in_folder(files, "" if path == "." else f"{path}/", with_subfolders=True)


def _in_folder(files: Mapping[str, str], folder: str, *, with_subfolders: bool = False) -> list[str]:
    """Its index; or else each of its scripts and, if asked for, the index of each subfolder."""
    if index := _index(files, folder):
        return [index]
    found = []
    for name in sorted(
        {name.removeprefix(folder).partition("/")[0] for name in files if name.startswith(folder)}
    ):
        if folder + name not in files:
            found.append(_index(files, f"{folder}{name}/") if with_subfolders else None)
        elif "." in name and not name.endswith(_NOT_CODE):
            found.append(folder + name)
    return list(filter(None, found))


def _index(files: Mapping[str, str], folder: str) -> str | None:
    return next((folder + name for name in _INDEXES if folder + name in files), None)
