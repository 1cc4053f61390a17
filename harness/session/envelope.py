"""How an outside agent wrote a request, apart from its messages' text. See "Envelopes" in docs/format/deposit.md."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from harness.canonical import Json

_TABLES = ("fields", "headers", "tools", "messages")


@dataclass(frozen=True)
class Envelope:
    """With it, a provider on the same wire is sent the context as the agent would have sent it.

    A **form** is what the wire had around one message's text, or beside one tool's schema. Only that wire reads it.
    """

    wire: str = ""
    fields: Json = field(default_factory=dict)
    headers: Json = field(default_factory=dict)
    tools: Json = field(default_factory=dict)
    """Forms, by the tool's name."""
    messages: Json = field(default_factory=dict)
    """Forms, by the message's place in the request from 0 or, within a session, by its id. Either is a text."""

    def renumbered(self, numbers: Iterable[tuple[int, int]]) -> "Envelope":
        """With the forms of these messages only, each moved from its first number to its second."""
        forms = self.messages
        return replace(
            self, messages={str(new): forms[str(old)] for old, new in numbers if str(old) in forms}
        )

    def since(self, before: "Envelope") -> Json:
        """The entries that differ, with None for one that has gone. So a log grows linearly."""
        changes: Json = {"wire": self.wire}
        for table in _TABLES:
            old, new = getattr(before, table), getattr(self, table)
            changed = {name: value for name, value in new.items() if old.get(name) != value}
            if changed := changed | {name: None for name in old if name not in new}:
                changes[table] = changed
        return changes

    def after(self, changes: Json) -> "Envelope":
        """The inverse of `since`."""
        merged = (getattr(self, table) | changes.get(table, {}) for table in _TABLES)
        tables = ({name: value for name, value in each.items() if value is not None} for each in merged)
        return Envelope(changes["wire"], *tables)
