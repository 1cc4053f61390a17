"""Search: the worker's own query, and the only way into the journal."""

from typing import Literal

from pydantic import Field

from harness.canonical import canonical
from harness.deposit.events import MemoryEvent
from harness.memory.retrieval.retriever import Index, ranked
from harness.protocol.base import Spec
from harness.protocol.parts import RetrieverSpec, build
from harness.session.interfaces import Channel, StoreUse
from harness.session.knowledge import Article, Entry
from harness.session.tools import tool

HITS = 10
EXCERPT = 160


class Search(Channel):
    class Options(Spec):
        over: Literal["all", "articles", "journal"] = "all"
        retriever: RetrieverSpec = Field(default="sparse", validate_default=True)

    options: Options
    wording = {
        "article": "{address}: {capsule}",
        "entry": "{logged} [{subjects}] {excerpt}",
        "more": "[{rest} more results]",
        "none": "Nothing matches.",
    }
    unlogged = ("evidence",)

    def store_use(self) -> StoreUse:
        over = self.options.over
        return StoreUse(("articles", "journal") if over == "all" else (over,))

    @tool("Search the project's notes and history. The best matches come first.", query="Words to look for")
    def memory_search(self, query: str) -> str:
        key = canonical(self.options.retriever), self.options.over
        items, index = self.session.cell.knowledge.derived(key, self._build)
        hits = [name for name, _ in ranked(index(query))]
        self.log_event(MemoryEvent(action="search", query=query, hits=hits[:HITS]))
        lines = [self._line(items[name]) for name in hits[:HITS]]
        lines += [self.say("more", rest=len(hits) - HITS)] if len(hits) > HITS else []
        return "\n".join(lines) or self.say("none")

    def _build(self) -> tuple[dict[str, Article | Entry], Index]:
        knowledge = self.session.cell.knowledge
        items: dict[str, Article | Entry] = {} if self.options.over == "journal" else {**knowledge.articles}
        if self.options.over != "articles":
            items |= {f"journal:{entry.name}": entry for entry in knowledge.journal}
        return items, build("retriever", self.options.retriever).index({n: i.text for n, i in items.items()})

    def _line(self, item: Article | Entry) -> str:
        if isinstance(item, Article):
            return self.say("article", address=item.address, capsule=item.capsule)
        excerpt = " ".join(item.body.split())[:EXCERPT]
        return self.say("entry", logged=item.logged, subjects=", ".join(item.subjects), excerpt=excerpt)
