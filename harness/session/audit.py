"""The contamination audit: before a session, no gold value may be lying in the work tree.

It runs before the channels start, so what they deliver is not in question. It searches nothing else on
the machine, so its result follows from the cell alone. See docs/reference/sandbox.md.
"""

import codecs
import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from harness.canonical import Json
from harness.deposit.event_log import EventLog
from harness.deposit.events import AuditEvent, MessageEvent
from harness.matching import ANY_SCRIPT, ASCII, Matcher, WordIndex
from harness.session.archives import MAX_UNPACKED, NoGit, TooLarge, is_packed, layers
from harness.session.endings import Halt
from harness.session.workspace import SharedFiles, Workspace
from harness.words import UNSPACED, fold

SHORTEST_VALUE = 6
"""A shorter value turns up by chance, so it is not looked for."""
SHORTEST_QUOTE = 20
"""A shorter last reply, such as "Done.", does not show that a file is a transcript."""

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_JSON_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


def too_short(value: str, any_script: bool) -> bool:
    """A character of a script with no spaces counts for two, since it says as much."""
    dense = sum(map(len, UNSPACED.findall(value))) if any_script else 0
    return len(value) + dense < SHORTEST_VALUE


class Audit:
    """One cell's audit. It remembers what the cell's own sessions wrote, which is theirs to find again."""

    def __init__(
        self, gold: Json, log: EventLog, paths: Container[str] = (), any_script: bool = True
    ) -> None:
        """A value that is one of the task's own `paths` is no secret."""
        self._log, self._any_script = log, any_script
        self._shared = paths if isinstance(paths, SharedFiles) else None
        # With no joiners, it also finds a value in a name such as `old-VALUE_2`.
        self._matcher = replace(ANY_SCRIPT if any_script else ASCII, joiners="", escapes=True)
        self._facts = {
            name: fact
            for name, fact in (gold.get("facts") or {}).items()
            if isinstance(fact.get("value"), str) and fact["value"] and fact["value"] not in paths
        }
        self._values = {
            name: _read(fact["value"].encode(errors="replace"), any_script)
            for name, fact in self._facts.items()
            if not too_short(fact["value"], any_script)
        }
        self._written: set[tuple[str, bytes]] = set()

    def wrote(self, before: Mapping[str, bytes], after: Mapping[str, bytes]) -> None:
        """A session, with its channels, turned one work tree into the other."""
        changes = Workspace(after).changes(before)
        self._written.update((path, data) for path, data in changes.items() if data is not None)

    def check(self, session: str, files: Mapping[str, bytes]) -> None:
        """Log the result, and stop the run at a find."""
        carried, found, skipped = [], [], sorted(self._facts.keys() - self._values.keys())
        for path in self._suspects(files):
            data = files[path]
            if facts := self.facts_in(path, data):
                if (path, data) in self._written and not self._is_transcript(data):
                    carried.append(path)
                else:
                    found.append({"path": path, "facts": facts})
        self._log.record(
            AuditEvent(
                before=session,
                files=len(files),
                values=len(self._values),
                carried=sorted(carried),
                found=found,
                skipped=skipped if skipped and files and self._any_script else None,
            )
        )
        if found:
            named = "; ".join(f"{each['path']} ({', '.join(each['facts'])})" for each in found[:5])
            raise Halt(
                f"before the {session} session, the worker could reach gold values in {named}. Remove the file, "
                "or list it among the fact's sources"
            )

    def _suspects(self, files: Mapping[str, bytes]) -> Iterable[str]:
        """The files to search, in order: all but the shared ones that are unchanged and lack a word of each value."""
        if not self._values:
            return ()
        if (shared := self._shared) is None:
            return files
        index = shared.derived(
            ("audit", self._any_script), lambda: _SharedIndex(shared, self._matcher, self._any_script)
        )
        suspects = {*Workspace(files).changes(shared), *index.not_plain}
        for value in self._values.values():
            suspects.update(index.words.candidates(value))
        return filter(suspects.__contains__, files)

    def facts_in(self, path: str, data: bytes) -> list[str]:
        """The facts whose value stands in a file or its name, unless the file is a declared source of it."""
        if not self._values:
            return []
        try:
            text = _searchable(path, data, self._any_script)
        except TooLarge:
            if (path, data) in self._written:
                return []
            raise Halt(
                f"{path} unpacks to over {MAX_UNPACKED // 2**20} MiB, too much to audit. Remove it"
            ) from None
        except NoGit as error:
            raise Halt(
                f"{path} is a git pack, and git could not be run to audit it ({error}). Install git"
            ) from None
        return [
            name
            for name, value in self._values.items()
            if value in text
            and self._stands(value, text)
            and path not in self._facts[name].get("sources", ())
        ]

    def _stands(self, value: str, text: str) -> bool:
        """For a value that is in the text. A binary file has no words, so there any place counts."""
        return "\0" in text or self._matcher.stands(value, text)

    def _is_transcript(self, data: bytes) -> bool:
        """A worker may note down what it was told. A file that also has how the session ended is a transcript."""
        text, prompts, endings = b"\n".join(layers(data)), {}, {}
        for message in MessageEvent.among(self._log.events):
            if message.origin == "prompt" and not message.aside:
                prompts[message.session] = message.content
            elif message.origin == "model" and not message.aside:
                endings[message.session] = message.content
        return any(
            len(ending) >= SHORTEST_QUOTE
            and _quotes(text, ending)
            and _quotes(text, prompts.get(session, ""))
            for session, ending in endings.items()
        )


class _SharedIndex:
    """The words of the plain files among those that cells share."""

    def __init__(self, files: SharedFiles, matcher: Matcher, any_script: bool) -> None:
        self.not_plain: list[str] = []
        """Archives and binary files, which every cell searches in full."""
        self.words = WordIndex(matcher, self._plain_texts(files, any_script))

    def _plain_texts(self, files: SharedFiles, any_script: bool) -> Iterator[tuple[str, str]]:
        for path, data in files.items():
            if is_packed(data) or "\0" in (text := _text(path, (data,), any_script)):
                self.not_plain.append(path)
            else:
                yield path, text


def _searchable(path: str, data: bytes, any_script: bool) -> str:
    """Cells share their starting files, so small plain ones are prepared once."""
    parts = tuple(layers(data))
    small = len(parts) == 1 and len(data) < 2**14
    return _cached_text(path, parts, any_script) if small else _text(path, parts, any_script)


def _text(path: str, parts: tuple[bytes, ...], any_script: bool) -> str:
    """A part with zero bytes may be UTF-16, so it is also there without them, and as UTF-16 in both byte orders."""
    wide = [part for part in parts if b"\0" in part or (any_script and part.startswith(_WIDE_MARKS))]
    readings = [path.encode(errors="replace"), *parts, *(part.replace(b"\0", b"") for part in wide)]
    if any_script:
        readings += [
            part.decode(f"utf-16-{order}", "replace").encode() for part in wide for order in ("le", "be")
        ]
    return _read(b"\n".join(readings), any_script)


_cached_text = lru_cache(maxsize=32_768)(_text)


def _read(data: bytes, any_script: bool) -> str:
    """Folded, with JSON's escapes undone. Format 1 has a character for each byte, and A to Z in lower case."""
    if not any_script:
        return data.lower().decode("latin-1")
    text = data.decode(errors="replace")
    return fold(_JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text))


def _quotes(text: bytes, said: str) -> bool:
    forms = said, json.dumps(said)[1:-1], json.dumps(said, ensure_ascii=False)[1:-1]
    return any(form.encode(errors="replace") in text for form in forms)
