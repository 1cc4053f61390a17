"""The contamination audit: before a session, no gold value may be lying in the work tree.

It runs before the channels start, so what they deliver is not in question. It reads nothing from the
machine, so its result follows from the cell alone, and replays anywhere. See docs/sandbox.md.
"""

import json
import re
from collections.abc import Container, Mapping
from functools import lru_cache

from harness.canonical import Json
from harness.deposit.event_log import EventLog
from harness.deposit.events import AuditEvent, MessageEvent
from harness.session.archives import MAX_UNPACKED, TooLarge, layers
from harness.session.endings import Halt

SHORTEST_VALUE = 6
"""A shorter value turns up by chance, so it is not looked for."""
SHORTEST_QUOTE = 20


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
            name: fact["value"].lower().encode(errors="replace") for name, fact in self._facts.items()
        }
        self._written: set[tuple[str, bytes]] = set()

    def wrote(self, before: Mapping[str, bytes], after: Mapping[str, bytes]) -> None:
        """A session, with its channels, turned one work tree into the other."""
        self._written.update(item for item in after.items() if before.get(item[0]) != item[1])

    def check(self, session: str, files: Mapping[str, bytes]) -> None:
        """Log the result, and stop the run at a find."""
        carried, found = [], []
        for path, data in files.items():
            if facts := self.held(path, data):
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

    def held(self, path: str, data: bytes) -> list[str]:
        """The facts whose value stands in a file or its name, unless the file is a declared source of it."""
        try:
            text = _searchable(path, data)
        except TooLarge:
            wrote = (path, data) in self._written
            if wrote or not self._values:
                return []
            raise Halt(
                f"{path} unpacks to over {MAX_UNPACKED // 2**20} MiB, too much to audit. Remove it"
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


@lru_cache(maxsize=32_768)
def _plain(path: str, data: bytes) -> bytes:
    return _lowered(path, [data])


def _searchable(path: str, data: bytes) -> bytes:
    """Cells share their starting files, so small plain ones are prepared once."""
    parts = layers(data)
    return _plain(path, data) if len(parts) == 1 and len(data) < 2**14 else _lowered(path, parts)


def _lowered(path: str, parts: list[bytes]) -> bytes:
    """Without its zero bytes, UTF-16 reads as ASCII. With them, they still part words in a binary file."""
    parts = parts + [part.replace(b"\0", b"") for part in parts if b"\0" in part]
    return b"\n".join([path.encode(errors="replace"), *parts]).lower()


def _stands(value: bytes, text: bytes) -> bool:
    """Whether it is there other than inside a longer word. A binary file has no words."""
    if b"\0" in text:
        return True
    return bool(re.search(rb"(?:(?<![a-z0-9])|(?<=\\[nrt]))" + re.escape(value) + rb"(?![a-z0-9])", text))


def _quotes(text: bytes, said: str) -> bool:
    forms = said, json.dumps(said)[1:-1], json.dumps(said, ensure_ascii=False)[1:-1]
    return any(form.encode(errors="replace") in text for form in forms)
