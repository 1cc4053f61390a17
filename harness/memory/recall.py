"""Recall: bounded searches of the journal, with a record of how far each memory got."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Annotated, Literal

from pydantic import Field

from harness.canonical import canonical
from harness.deposit.events import EvidenceEvent, MemoryEvent, SourceEvent
from harness.memory.retrieval.retriever import Index, ranked
from harness.protocol.base import Spec, added
from harness.protocol.parts import RetrieverSpec, build
from harness.session.interfaces import Channel, StoreUse
from harness.session.knowledge import Entry
from harness.session.messages import Call, tokens_in
from harness.session.tools import Tool, ToolError, tool

RANKED, SEARCHES, ROUNDS = 20, 4, 2
"""The limits of one cell. A round is a turn in which the worker searches."""
SOURCES = 3
"""The most that a release lets one search read."""

_WORDING = {
    "frame": "<memories>\n{lines}\n</memories>",
    "line": "[{name}] ({logged}) {body}",
    "none": "Nothing more was found.",
    "spent": "No searches are left. Reply with what you have.",
}
_QUOTING = {"quote": "> [{name}] ({logged}) {body}"}


class Recall(Channel):
    """The automatic and the deliberate path both go through `_search`, so they differ only in who writes the query."""

    class Options(Spec):
        path: Literal["automatic", "deliberate"] = "automatic"
        retriever: RetrieverSpec = Field(default="sparse", validate_default=True)
        shown: Annotated[int, Field(ge=1, le=RANKED)] = 10
        """The most new memories that one search renders."""
        context_tokens: Annotated[int, Field(ge=1)] = 600
        """For all that a cell is shown of its memories."""
        sources: Annotated[int, Field(ge=0, le=SOURCES)] = added(0)
        """How many of the turns behind its memories one search reads, to quote them."""

    options: Options

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        return _WORDING | _QUOTING if self.options.sources else _WORDING

    def __init__(self, options: Options, kind: str = "") -> None:
        super().__init__(options, kind)
        self._best: dict[str, int] = {}
        """Each candidate's best rank in any search."""
        self._rendered: list[str] = []
        self._read: set[str] = set()
        self._quoted: list[str] = []
        self._searches = self._rounds = self._tokens = 0
        self._in_round = False

    def store_use(self) -> StoreUse:
        return StoreUse(("journal",))

    def tools(self) -> list[Tool]:
        return super().tools() if self.options.path == "deliberate" else []

    def after_prompt(self, prompt: str) -> None:
        """The query is the prompt's first paragraph, as what follows tends to be about the reply's form."""
        if self.options.path == "automatic" and self._may_search():
            if lines := self._search(prompt.partition("\n\n")[0]):
                self.session.notice(self.say("frame", lines=lines), channel=self.kind)
            self._in_round = False

    @tool(
        f"Search your memories of this user. You have {SEARCHES} searches, within {ROUNDS} turns.",
        query="What you need to remember",
    )
    def recall(self, query: str) -> str:
        if not self._may_search():
            raise ToolError(self.say("spent"))
        return self._search(query) or self.say("none")

    def after_turn(self, calls: tuple[Call, ...]) -> None:
        self._in_round = False

    def close(self) -> None:
        """Log the four stages. The top ranks are what was rendered, then the best of the rest."""
        if not hasattr(self, "session"):
            return
        candidates = sorted(self._best, key=self._best.__getitem__)
        stages = {
            "formed": [entry.name for entry in self.session.cell.knowledge.journal],
            "candidates": candidates,
            "ranked": list(dict.fromkeys(self._rendered + candidates))[:RANKED],
            "rendered": self._rendered,
        }
        if self.options.sources:
            stages["quoted"] = self._quoted
        for stage, names in stages.items():
            self.log_event(EvidenceEvent(stage=stage, content=" ".join(names)))

    def _may_search(self) -> bool:
        return self._searches < SEARCHES and (self._in_round or self._rounds < ROUNDS)

    def _search(self, query: str) -> str:
        """Rank everything, and only then apply the limits."""
        self._searches += 1
        if not self._in_round:
            self._rounds += 1
        self._in_round = True
        key = "recall", canonical(self.options.retriever)
        entries, index = self.session.cell.knowledge.derived(key, self._build)
        hits = [name for name, _ in ranked(index(query))]
        for rank, name in enumerate(hits):
            self._best[name] = min(rank, self._best.get(name, rank))
        lines: list[str] = []
        before, earlier = self._tokens, len(self._rendered)
        for entry in (entries[name] for name in hits[:RANKED] if name not in self._rendered):
            line = self.say("line", name=entry.name, logged=entry.logged, body=entry.body)
            full = len(lines) == self.options.shown or len(self._rendered) == RANKED
            if not full and self._take_room(line):
                lines.append(line)
                self._rendered.append(entry.name)
        lines += self._quotes([entries[name] for name in self._rendered[earlier:]])
        self.log_event(
            MemoryEvent(
                action="recall",
                query=query,
                hits=hits[:RANKED],
                round=self._rounds,
                context_tokens=self._tokens - before,
            )
        )
        return "\n".join(lines)

    def _quotes(self, memories: list[Entry]) -> list[str]:
        """Read the turns behind the best of these memories, and quote those that there is room for."""
        lines = []
        for memory, turn in islice(self._unread(memories), self.options.sources):
            self._read.add(turn.name)
            self.log_event(SourceEvent(memory=memory.name, source=turn.name, text_sha256=turn.body_sha256))
            line = self.say("quote", name=turn.name, logged=turn.logged, body=turn.body)
            if self._take_room(line):
                lines.append(line)
                self._quoted.append(turn.name)
        return lines

    def _unread(self, memories: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
        """A turn is passed over if its own memory, which repeats it word for word, has been rendered."""
        rendered = {entry for entry in self.session.cell.knowledge.journal if entry.name in self._rendered}
        for memory in memories:
            for turn in self.session.cell.knowledge.sources.get(memory.name, ()):
                if turn.name not in self._read and turn not in rendered:
                    yield memory, turn

    def _take_room(self, line: str) -> bool:
        tokens = self._tokens + tokens_in(len(line)) + 1
        if tokens > self.options.context_tokens:
            return False
        self._tokens = tokens
        return True

    def _build(self) -> tuple[dict[str, Entry], Index]:
        entries = {entry.name: entry for entry in self.session.cell.knowledge.journal}
        texts = {name: entry.body for name, entry in entries.items()}
        return entries, build("retriever", self.options.retriever).index(texts)
