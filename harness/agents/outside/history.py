"""Keeps a session's context in step with the history that an outside agent sends.

The context holds more than the agent knows of: notices, and calls to the harness's tools with their results.
So the agent's history is never sent on as it is. What changed in it is applied to the context.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from harness.canonical import canonical
from harness.session.messages import Message
from harness.session.session import LoggedMessage, Session


@dataclass(frozen=True, eq=False)
class Seen:
    """A message that the agent has."""

    key: Hashable
    said: list[LoggedMessage]
    """What stands for it in the context: the message, then the results of any calls that were kept from it."""


def key(message: Message) -> Hashable:
    """What survives an agent's own storage, which may trim text and write arguments out anew."""
    calls = tuple((call.id, call.name, canonical(call.parsed())) for call in message.calls)
    return message.role, message.content.strip(), message.call_id, calls


class History:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.view: list[Seen] = []
        """The history that the agent is expected to send next, less its system messages."""
        self._known: dict[Hashable, Seen] = {}
        self._system: list[Message] = []
        self._ours = [said for said in session.context if said.origin == "system"]
        self._shown = self._ours

    def saw(self, message: Message, said: LoggedMessage) -> Seen:
        """The agent has `message`, for which the context already holds `said`."""
        self.view.append(seen := Seen(key(message), [said]))
        self._known[seen.key] = seen
        return seen

    def follow(self, messages: Sequence[Message]) -> None:
        start = next((at for at, each in enumerate(messages) if each.role != "system"), len(messages))
        self._set_system(list(messages[:start]))
        messages, old = messages[start:], self.view
        keys, old_keys = list(map(key, messages)), [seen.key for seen in old]
        if keys[: len(old)] != old_keys:
            self._rewrite(messages, SequenceMatcher(None, old_keys, keys, autojunk=False))
        for message in messages[len(self.view) :]:
            self.saw(message, self._session.add(message, "agent"))

    def aside(self, messages: Sequence[Message]) -> list[LoggedMessage]:
        """The messages of a call outside the conversation."""
        return [said for message in messages for said in self._recalled(message, set()).said]

    def _set_system(self, messages: list[Message]) -> None:
        """The protocol's system message stays in front, unless the agent has worked it into its own."""
        if messages != self._system:
            text = "\n".join(message.content for message in messages)
            ours = [said for said in self._ours if said.message.content.strip() not in text]
            shown = ours + [self._recalled(message, set(), "system").said[0] for message in messages]
            self._session.edit(None, "system", self._shown, shown, 0)
            self._system, self._shown = messages, shown

    def _rewrite(self, messages: Sequence[Message], matcher: "SequenceMatcher[Hashable]") -> None:
        """What the agent never saw stays where it is, unless it lies within a stretch that the agent took out."""
        old, steps = self.view, matcher.get_opcodes()
        if steps[-1][0] == "insert":
            steps.pop()
        before, gone = list(self._session.context), set[int]()
        places = {said.id: at for at, said in enumerate(before)}
        spans = [
            [places[s.said[0].id] for s in old[a:b] if s.said[0].id in places] for _, a, b, _, _ in steps
        ]
        kept = [seen for tag, a, b, _, _ in steps if tag == "equal" for seen in old[a:b]]
        for (tag, a, b, _, _), span in zip(steps, spans, strict=True):
            if tag != "equal" and span:
                gone |= {said.id for said in before[span[0] : span[-1] + 1]}
                gone |= {said.id for seen in old[a:b] for said in seen.said}
        gone -= {said.id for seen in kept for said in seen.said}
        present = places.keys() - gone
        self.view, added = [], dict[int, list[LoggedMessage]]()
        for number, (tag, a, b, start, stop) in enumerate(steps):
            new = old[a:b] if tag == "equal" else [self._recalled(m, present) for m in messages[start:stop]]
            self.view += new
            if tag != "equal" and (spans[number] or a == b):  # What a channel has shed stays shed.
                place = next((span[0] for span in spans[number:] if span), len(before))
                added.setdefault(place, []).extend(said for seen in new for said in seen.said)
        after = []
        for at, said in enumerate(before):
            after += added.pop(at, []) + ([] if said.id in gone else [said])
        self._replace(before, _paired(after + added.pop(len(before), [])))

    def _replace(self, before: list[LoggedMessage], after: list[LoggedMessage]) -> None:
        """One edit for each stretch that is put in. The first also takes out all that goes."""
        matcher = SequenceMatcher(None, [s.id for s in before], [s.id for s in after], autojunk=False)
        changes = [step for step in matcher.get_opcodes() if step[0] != "equal"]
        removed = [said for _, a, b, _, _ in changes for said in before[a:b]]
        for _, _, _, start, stop in changes:
            if removed or start < stop:
                self._session.edit(None, "rewrite", removed, after[start:stop], start)
            removed = []

    def _recalled(self, message: Message, present: set[int], origin: str = "agent") -> Seen:
        """The message as it was logged before, or else logged now."""
        seen = self._known.get(key(message))
        if seen is None or seen.said[0].id in present:
            seen = Seen(key(message), [self._session.add(message, origin, aside=True)])
            self._known[seen.key] = seen
        present.add(seen.said[0].id)
        return seen


def _paired(context: list[LoggedMessage]) -> list[LoggedMessage]:
    """With each result beside its call, and none whose call has gone. No provider accepts anything else."""
    batches: list[list[LoggedMessage]] = []
    waiting: dict[str | None, list[LoggedMessage]] = {}
    for said in context:
        if said.message.role != "tool":
            batches.append([said])
            waiting |= {call.id: batches[-1] for call in said.message.calls}
        elif batch := waiting.pop(said.message.call_id, None):
            batch.append(said)
    return [said for batch in batches for said in batch]
