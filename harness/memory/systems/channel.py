"""The `memory` channel: it has a memory system take in a history, and shows a reader what a search finds."""

import inspect
import os
import shutil
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from harness.canonical import Json
from harness.clock import awake
from harness.deposit import disk
from harness.deposit.events import IngestEvent, RetrievalEvent
from harness.deposit.ingests import require_state, state_digest
from harness.errors import BadInput, HarnessError
from harness.memory.systems.calls import SystemCalls
from harness.memory.systems.histories import documents, history_digest
from harness.memory.systems.system import Hit, MemorySystem
from harness.protocol.base import Spec
from harness.protocol.parts import SystemSpec, build
from harness.session.endings import Ended, Halt
from harness.session.interfaces import Channel, StoreUse
from harness.session.messages import CHARACTERS_PER_TOKEN, Message, tokens_in
from harness.session.session import Session


class SystemChannel(Channel):
    """Everything that a system does is recorded, so a replay opens none."""

    class Options(Spec):
        system: SystemSpec

    options: Options
    wording = {"frame": "<memories>\n{lines}\n</memories>", "line": "- {text}"}
    unlogged = ("evidence", "memory")
    _shared = False

    def store_use(self) -> StoreUse:
        return StoreUse(("articles", "journal"), at_start=True)

    def system(self) -> MemorySystem:
        try:
            system: MemorySystem = build("system", self.options.system)
        except TypeError as error:
            raise BadInput(
                f"{self._name} cannot be built ({error}); move its set-up from __init__ to open"
            ) from None
        for name in ("version", "open", "ingest", "search", "close"):
            if inspect.iscoroutinefunction(getattr(system, name, None)):
                raise BadInput(
                    f"{name} of {self._name} is async; make it a plain method that calls asyncio.run"
                )
        return system

    @property
    def _name(self) -> str:
        return f"the memory system {self.options.system['kind']}"

    def version(self) -> str:
        try:
            return str(self.system().version())
        except NotImplementedError:
            kind = self.options.system["kind"]
            raise BadInput(
                f"the lock records a memory system's version; give {kind} a method `version`"
            ) from None

    def ingest(self, session: Session) -> None:
        """The whole work of an ingest's cell."""
        self.session, knowledge = session, session.cell.knowledge
        request = {"ingest": history_digest(knowledge)}
        done = self._recorded(request, self._ingest)
        self.log_event(IngestEvent(history_sha256=request["ingest"], **done))

    def start(self) -> None:
        if not self._shared and (share := self.session.cell.ingested.share):
            self._shared = True
            self.log_event(share)

    def before_prompt(self, query: str) -> None:
        memory = self.session.cell.memory
        request = {"search": query, "k": memory.results}
        found = self._recorded(request, lambda calls: self._search(calls, query))
        lines = [self.say("line", text=hit["text"]) for hit in found["hits"]]
        sources = [source for hit in found["hits"] for source in hit["sources"]]
        self.log_event(
            RetrievalEvent(
                query=query,
                found=found["found"],
                shown=len(lines),
                context_tokens=tokens_in(len("\n".join(lines))),
                seconds=found["seconds"],
                sources=list(dict.fromkeys(sources)) if found["cites"] else None,
            )
        )
        if lines:
            notice = Message("user", self.say("frame", lines="\n".join(lines)))
            self.session.add(notice, "notice", channel=self.kind)

    def _recorded(self, request: Json, work: Callable[[SystemCalls], Json]) -> Json:
        calls = SystemCalls(self.session)
        for call in self.session.cell.calls_to_replay():
            calls.repeat(call)
        return dict(self.session.cell.recorded("memory", request, lambda: work(calls)))

    def _ingest(self, calls: SystemCalls) -> Json:
        """An attempt starts from nothing, whatever an earlier one left."""
        folder, history = self.session.cell.ingested.folder, documents(self.session.cell.knowledge)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with self._opened(folder, calls) as system:
            began = awake()
            system.ingest(history)
            seconds = round(awake() - began, 3)
        if not any(path.is_file() for path in folder.rglob("*")):
            raise Halt(
                f"the ingest of {self._name} left nothing in self.folder, and each question has only that to go by. "
                "Keep its state there, or the name under which a server keeps it"
            )
        _sync(folder)
        return {"documents": len(history), "seconds": seconds, "state": state_digest(folder)}

    def _search(self, calls: SystemCalls, query: str) -> Json:
        (folder, share), memory = self.session.cell.ingested, self.session.cell.memory
        assert share is not None
        with tempfile.TemporaryDirectory(prefix="harness-memory-") as scratch:
            require_state(folder, share.state)
            copy = Path(scratch, "state")
            shutil.copytree(folder, copy) if folder.exists() else copy.mkdir()
            with self._opened(copy, calls) as system:
                began = awake()
                hits = _hits(system.search(query, memory.results), system)[: memory.results]
                seconds = round(awake() - began, 4)
        known = {each.id for each in documents(self.session.cell.knowledge)} if system.cites else set()
        if unknown := [source for hit in hits for source in hit.sources if source not in known]:
            raise Halt(
                f"a hit of {self._name} names the source {unknown[0][:80]!r}, which is no document's id"
            )
        shown = self._within(hits, memory.context_tokens * CHARACTERS_PER_TOKEN)
        return {"found": len(hits), "hits": shown, "cites": system.cites, "seconds": seconds}

    def _within(self, hits: list[Hit], room: int) -> list[Json]:
        """The best hits, up to the first that does not fit. That one is cut, and is credited with no source."""
        shown: list[Json] = []
        margin = len(self.say("line", text="")) + 1
        for hit in hits:
            if text := hit.text[: max(0, room - margin)]:
                shown.append({"text": text, "sources": list(hit.sources) if text == hit.text else []})
            room -= len(hit.text) + margin
        return shown

    @contextmanager
    def _opened(self, folder: Path, calls: SystemCalls) -> Iterator[MemorySystem]:
        system = self.system()
        with calls:
            try:
                with closing(system):
                    system.folder, system.connect = folder.resolve(), calls.connect
                    system.open()
                    yield system
            except (Ended, Halt, HarnessError):
                raise
            except (Exception, SystemExit) as error:
                raise Ended("tool_error", f"{self._name} raised {_described(error, type(system))}") from None


def _described(error: BaseException, system: type) -> str:
    """With the last line of the system's own module that it passed through."""
    frames = traceback.walk_tb(error.__traceback__)
    own = [(frame, line) for frame, line in frames if frame.f_globals.get("__name__") == system.__module__]
    place = f" at {Path(own[-1][0].f_code.co_filename).name}:{own[-1][1]}" if own else ""
    return f"{type(error).__name__}{place}: {error}"


def _hits(results: Any, system: MemorySystem) -> list[Hit]:
    """Less any that is blank. A fault here would come again in every cell, so it stops the run."""
    listed = None if results is None or isinstance(results, str | dict) else list(results)
    hits = [Hit(each) if isinstance(each, str) else each for each in listed or ()]
    if listed is None or not all(isinstance(each, Hit) and isinstance(each.text, str) for each in hits):
        raise Halt(f"the search of {system.kind} must return a list of texts, or of harness.Hit")
    for hit in hits:
        if not _are_ids(hit.sources):
            raise Halt(f"a hit of {system.kind} has sources that are not a list of documents' ids")
        if hit.sources and not system.cites:
            raise Halt(f"the hits of {system.kind} have sources; set `cites = True` on its class")
    return [hit for hit in hits if hit.text.strip()]


def _are_ids(sources: Sequence[object]) -> bool:
    return isinstance(sources, list | tuple) and all(isinstance(each, str) for each in sources)


def _sync(folder: Path) -> None:
    """The state must outlast a power cut, as the seal that names it does."""
    for path in (folder.parent, folder, *folder.rglob("*")):
        if path.is_dir():
            disk.sync_folder(path)
        elif path.is_file():
            with path.open("rb") as file:
                os.fsync(file.fileno())
