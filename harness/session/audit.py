"""The contamination audit: before a session, no gold value may be lying in the work tree.

It runs before the channels start, so what they deliver is not in question. It searches nothing else on
the machine, so its result follows from the cell alone. See docs/sandbox.md.
"""

import json
from collections.abc import Container, Mapping
from functools import lru_cache

from harness.canonical import Json
from harness.deposit.event_log import EventLog
from harness.deposit.events import AuditEvent, MessageEvent
from harness.matching import ALPHANUMERIC, stands
from harness.session.archives import MAX_UNPACKED, NoGit, TooLarge, layers
from harness.session.endings import Halt

SHORTEST_VALUE = 6
"""A shorter value turns up by chance, so it is not looked for."""
SHORTEST_QUOTE = 20
"""A shorter last reply, such as "Done.", does not show that a file is a transcript."""


class Audit:
    """One cell's audit. It remembers what the cell's own sessions wrote, which is theirs to find again."""

    def __init__(self, gold: Json, log: EventLog, paths: Container[str] = ()) -> None:
        """A value that is one of the task's own `paths` is no secret."""
        self._log = log
        self._facts = {
            name: fact
            for name, fact in (gold.get("facts") or {}).items()
            if isinstance(fact.get("value"), str)
            and len(fact["value"]) >= SHORTEST_VALUE
            and fact["value"] not in paths
        }
        self._values = {
            name: _folded(fact["value"].encode(errors="replace")) for name, fact in self._facts.items()
        }
        self._written: set[tuple[str, bytes]] = set()

    def wrote(self, before: Mapping[str, bytes], after: Mapping[str, bytes]) -> None:
        """A session, with its channels, turned one work tree into the other."""
        self._written.update(item for item in after.items() if before.get(item[0]) != item[1])

    def check(self, session: str, files: Mapping[str, bytes]) -> None:
        """Log the result, and stop the run at a find."""
        carried, found = [], []
        for path, data in files.items():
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
            )
        )
        if found:
            named = "; ".join(f"{each['path']} ({', '.join(each['facts'])})" for each in found[:5])
            raise Halt(
                f"before the {session} session, the worker could reach gold values in {named}. Remove the file, "
                "or list it among the fact's sources"
            )

    def facts_in(self, path: str, data: bytes) -> list[str]:
        """The facts whose value stands in a file or its name, unless the file is a declared source of it."""
        if not self._values:
            return []
        try:
            text = _searchable(path, data)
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
            if value in text and _stands(value, text) and path not in self._facts[name].get("sources", ())
        ]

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


def _searchable(path: str, data: bytes) -> str:
    """Cells share their starting files, so small plain ones are prepared once."""
    parts = tuple(layers(data))
    small = len(parts) == 1 and len(data) < 2**14
    return _cached_text(path, parts) if small else _text(path, parts)


def _text(path: str, parts: tuple[bytes, ...]) -> str:
    """A part with zero bytes is there twice: as it is, and without them, which makes UTF-16 read as ASCII."""
    narrowed = [part.replace(b"\0", b"") for part in parts if b"\0" in part]
    return _folded(b"\n".join([path.encode(errors="replace"), *parts, *narrowed]))


_cached_text = lru_cache(maxsize=32_768)(_text)


def _folded(data: bytes) -> str:
    """A character for each byte, with A to Z in lower case."""
    return data.lower().decode("latin-1")


def _stands(value: str, text: str) -> bool:
    """For a value that is in the text. A binary file has no words, so there any place counts."""
    return "\0" in text or stands(value, text, ALPHANUMERIC, escapes=True)


def _quotes(text: bytes, said: str) -> bool:
    forms = said, json.dumps(said)[1:-1], json.dumps(said, ensure_ascii=False)[1:-1]
    return any(form.encode(errors="replace") in text for form in forms)
