"""Addresses: the worker reads and writes articles by path, and keeps the journal."""

import re
from dataclasses import asdict, replace
from itertools import chain, count

from harness.deposit.events import MemoryEvent, MemoryReadEvent
from harness.memory.notices import NoticeQueue
from harness.memory.store import address_of, governing, tidy
from harness.session.interfaces import Channel, StoreUse
from harness.session.knowledge import Article, Entry, Knowledge
from harness.session.tools import ToolError, tool

NEWEST_ENTRIES = 3
MAP_LINES = 200
LONG_BODY = 8000
LONG_CAPSULE = 1000
MISSING_VALUES = 6
_CONSTRAINT = re.compile(r"\b(must|never)\b", re.IGNORECASE)
_LINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_EXACT_VALUE = re.compile(r"`([^`\n]+)`|(\w(?:[\w./-]*\w)?)")


class Addresses(Channel):
    wording = {
        "article": "# {address} (updated {updated})\n{capsule}\n\n{body}",
        "history": "\n\nNewest journal entries: {names}",
        "no_article": "No note covers {path}.",
        "line": "{address}: {capsule}",
        "more": "[{rest} more notes: narrow the path]",
        "empty": "There are no notes here.",
        "no_address": "Give the path that the note is about.",
        "bad_scope": "scope must be rule or asset.",
        "saved": "Saved {address}.",
        "long_body": "The body is over {limit} characters; consider splitting it.",
        "no_capsule": "The note has no capsule.",
        "long_capsule": "The capsule is over {limit} characters; it should be one line.",
        "dead_link": "There is no note at [[{address}]].",
        "dropped": "This constraint was removed: {line}",
        "logged": "Logged as {name}.",
        "not_in_notes": "The notes on these subjects lack: {values}.",
    }
    unlogged = ("evidence",)

    def store_use(self) -> StoreUse:
        return StoreUse(("articles",))

    @property
    def _knowledge(self) -> Knowledge:
        return self.session.cell.knowledge

    @tool("Read the project note that governs a file or folder.", path="A file, a folder or a note's address")
    def memory_read(self, path: str) -> str:
        article = governing(path, self._knowledge, self.session.workspace)
        self.log_event(
            MemoryReadEvent(action="read", query=path, address=article.address if article else None)
        )
        if article is None:
            return self.say("no_article", path=path)
        text = self.say("article", **asdict(article))
        self.session.shared(NoticeQueue).saw(article.address, text)
        names = [entry.name for entry in self._knowledge.history(article.address)]
        return text + (self.say("history", names=", ".join(names[::-1][:NEWEST_ENTRIES])) if names else "")

    @tool(
        "List the project's notes, each with its one-line capsule.",
        path="Only addresses at or below this one",
    )
    def memory_map(self, path: str = "") -> str:
        prefix = f"{tidy(path)}/".lstrip("/")
        articles = self._knowledge.articles
        found = [articles[address] for address in sorted(articles) if f"{address}/".startswith(prefix)]
        self.log_event(MemoryEvent(action="map", query=path))
        lines = [self.say("line", address=each.address, capsule=each.capsule) for each in found[:MAP_LINES]]
        lines += [self.say("more", rest=len(found) - MAP_LINES)] if len(found) > MAP_LINES else []
        return "\n".join(lines) or self.say("empty")

    @tool(
        "Create or update the note on a file, a folder or a rule. A field left out keeps its value.",
        path="The file or folder that it governs, or an address for a rule",
        capsule="One line with what a reader most needs",
        body="What is true now, in Markdown",
        scope="rule, if it governs no single file or folder; otherwise asset",
    )
    def memory_write(self, path: str, capsule: str = "", body: str = "", scope: str = "") -> str:
        address, today = self._address(path), self.session.cell.instance.date
        if not address or scope not in ("", "rule", "asset"):
            raise ToolError(self.say("bad_scope" if address else "no_address"))
        old = self._knowledge.articles.get(address, Article(address, "", "", today))
        rule = scope == "rule" if scope else old.rule
        new = Article(
            address, " ".join(capsule.split()) or old.capsule, body.strip() or old.body, today, rule
        )
        self.session.cell.knowledge = replace(
            self._knowledge, articles={**self._knowledge.articles, address: new}
        )
        self.session.shared(NoticeQueue).saw(address, body or capsule)
        self.log_event(MemoryEvent(action="write", address=address))
        return "\n".join([self.say("saved", address=address), *self._warnings(old, new)])

    @tool(
        "Record something that happened, with its exact values. An entry is never changed afterwards.",
        body="What happened",
        subject="The paths that it concerns, separated by commas",
        slug="A few words to name it by",
    )
    def memory_journal(self, body: str, subject: str = "", slug: str = "") -> str:
        journal, today = self._knowledge.journal, self.session.cell.instance.date
        subjects = tuple(filter(None, map(self._address, subject.split(","))))
        stem = "-".join([today, *(re.findall(r"[a-z0-9]+", (slug or body)[:60].lower())[:6] or ["entry"])])
        taken = {entry.name for entry in journal}
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        name = next(name for name in names if name not in taken)
        entry = Entry(name, f"{today}T12:00:00Z", subjects, body)
        self.session.cell.knowledge = replace(self._knowledge, journal=(*journal, entry))
        self.log_event(MemoryEvent(action="journal", address=name))
        lacking = self._values_lacking(entry)
        advice = [self.say("not_in_notes", values=", ".join(lacking))] if lacking else []
        return "\n".join([self.say("logged", name=name), *advice])

    def _address(self, path: str) -> str:
        return address_of(path, self._knowledge, self.session.workspace)

    def _warnings(self, old: Article, new: Article) -> list[str]:
        checks = [
            (len(new.body) > LONG_BODY, self.say("long_body", limit=LONG_BODY)),
            (not new.capsule, self.say("no_capsule")),
            (len(new.capsule) > LONG_CAPSULE, self.say("long_capsule", limit=LONG_CAPSULE)),
        ]
        dead = [link for link in _LINK.findall(new.body) if link not in self._knowledge.articles]
        dropped = [line for line in old.body.split("\n") if _CONSTRAINT.search(line) and line not in new.body]
        return [
            *(warning for applies, warning in checks if applies),
            *(self.say("dead_link", address=link) for link in dead),
            *(self.say("dropped", line=line) for line in dropped),
        ]

    def _values_lacking(self, entry: Entry) -> list[str]:
        """Quoted values and words with digits that the entry has and its subjects' articles do not."""
        notes = [self._knowledge.articles[s].text for s in entry.subjects if s in self._knowledge.articles]
        found = _EXACT_VALUE.findall(entry.body)
        values = dict.fromkeys(quoted or word for quoted, word in found if quoted or re.search(r"\d", word))
        lacking = [value for value in values if not any(value in note for note in notes)]
        return lacking[:MISSING_VALUES] if notes else []
