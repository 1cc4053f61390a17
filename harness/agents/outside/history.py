"""Keeps a session's context in step with the history that an outside agent sends.

The context holds more than the agent knows of: notices, and calls to the harness's tools with their results.
So the agent's history is never sent on as it is. What changed in it is applied to the context.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from harness.canonical import canonical
from harness.session.messages import Message, after_system
from harness.session.session import LoggedMessage, Session


@dataclass(eq=False)
class AgentMessage:
    """A message that the agent has."""

    key: Hashable
    logged: list[LoggedMessage]
    """What stands for it in the context: the message, then the results of any calls that were kept from it."""


class _Stretch(NamedTuple):
    """Neighbouring messages that the agent either kept or changed."""

    changed: bool
    old: list[AgentMessage]
    new: Sequence[Message]
    places: list[int]
    """Where the old ones stand in the context, if they still do."""


def key(message: Message) -> Hashable:
    """What survives an agent's own storage, which may trim text and write arguments out anew."""
    calls = tuple((call.id, call.name, canonical(call.parsed())) for call in message.calls)
    return message.role, message.content.strip(), message.call_id, calls


class History:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.expected: list[AgentMessage] = []
        """The history that the agent is expected to send next, less its system messages."""
        self._known: dict[Hashable, AgentMessage] = {}
        self._agent_system: list[Message] = []
        self._protocol_system = [logged for logged in session.context if logged.origin == "system"]
        self._logged_system = self._protocol_system

    def saw(self, message: Message, logged: LoggedMessage) -> AgentMessage:
        """The agent has `message`, for which the context already holds `logged`."""
        self.expected.append(known := AgentMessage(key(message), [logged]))
        self._known[known.key] = known
        return known

    def stores_as(self, known: AgentMessage, message: Message) -> None:
        """The agent's own copy of a reply is `message`. The context keeps the model's."""
        known.key = key(message)
        self._known[known.key] = known

    def follow(self, messages: Sequence[Message]) -> list[LoggedMessage]:
        """Returns what stands for each of the messages."""
        start = after_system(messages)
        self._set_system(list(messages[:start]))
        messages, old = messages[start:], self.expected
        keys, old_keys = list(map(key, messages)), [known.key for known in old]
        if keys[: len(old)] != old_keys:
            self._rewrite(messages, SequenceMatcher(None, old_keys, keys, autojunk=False))
        for message in messages[len(self.expected) :]:
            self.saw(message, self._session.add(message, "agent"))
        system = self._logged_system[len(self._logged_system) - start :]
        return system + [known.logged[0] for known in self.expected]

    def aside(self, messages: Sequence[Message]) -> list[AgentMessage]:
        """The messages of a call outside the conversation."""
        return [self._logged_as(message, set()) for message in messages]

    def _set_system(self, messages: list[Message]) -> None:
        """The protocol's system message stays in front, unless the agent has worked it into its own."""
        if messages != self._agent_system:
            text = "\n".join(message.content for message in messages)
            ours = [logged for logged in self._protocol_system if logged.message.content.strip() not in text]
            shown = ours + [self._logged_as(message, set(), "system").logged[0] for message in messages]
            self._session.edit(None, "system", self._logged_system, shown, 0)
            self._agent_system, self._logged_system = messages, shown

    def _rewrite(self, messages: Sequence[Message], matcher: "SequenceMatcher[Hashable]") -> None:
        """What the agent never saw stays where it is, unless it lies within a stretch that the agent took out."""
        context = list(self._session.context)
        places = {logged.id: at for at, logged in enumerate(context)}
        stretches = []
        for tag, a, b, start, stop in matcher.get_opcodes():
            old = self.expected[a:b]
            found = [places[known.logged[0].id] for known in old if known.logged[0].id in places]
            stretches.append(_Stretch(tag != "equal", old, messages[start:stop], found))
        if not stretches[-1].old:
            stretches.pop()  # Messages that are only added at the end need no edit.
        gone = _taken_out(stretches, context)
        present = places.keys() - gone
        self.expected = []
        inserted: defaultdict[int, list[LoggedMessage]] = defaultdict(list)
        for number, stretch in enumerate(stretches):
            new = [self._logged_as(each, present) for each in stretch.new] if stretch.changed else stretch.old
            self.expected += new
            shed = stretch.old and not stretch.places  # What a channel has shed stays shed.
            if stretch.changed and not shed:
                place = next((later.places[0] for later in stretches[number:] if later.places), len(context))
                inserted[place] += [logged for known in new for logged in known.logged]
        after = []
        for at, logged in enumerate(context):
            after += inserted[at] if logged.id in gone else [*inserted[at], logged]
        self._replace(context, _paired(after + inserted[len(context)]))

    def _replace(self, before: list[LoggedMessage], after: list[LoggedMessage]) -> None:
        """One edit for each stretch that is put in. The first also takes out all that goes."""
        matcher = SequenceMatcher(None, [s.id for s in before], [s.id for s in after], autojunk=False)
        changes = [step for step in matcher.get_opcodes() if step[0] != "equal"]
        removed = [logged for _, a, b, _, _ in changes for logged in before[a:b]]
        for _, _, _, start, stop in changes:
            if removed or start < stop:
                self._session.edit(None, "rewrite", removed, after[start:stop], start)
            removed = []

    def _logged_as(self, message: Message, present: set[int], origin: str = "agent") -> AgentMessage:
        """The message as it was logged before, unless that is `present` in the context already; or else logged now."""
        known = self._known.get(key(message))
        if known is None or known.logged[0].id in present:
            known = AgentMessage(key(message), [self._session.add(message, origin, aside=True)])
            self._known[known.key] = known
        present.add(known.logged[0].id)
        return known


def _taken_out(stretches: list[_Stretch], context: list[LoggedMessage]) -> set[int]:
    """The ids of the changed messages and of all that stands between them, less any that the agent kept."""
    gone, kept = set[int](), set[int]()
    for stretch in stretches:
        ids = {logged.id for known in stretch.old for logged in known.logged}
        if not stretch.changed:
            kept |= ids
        elif stretch.places:
            gone |= ids | {logged.id for logged in context[stretch.places[0] : stretch.places[-1] + 1]}
    return gone - kept


def _paired(context: list[LoggedMessage]) -> list[LoggedMessage]:
    """With each result beside its call, and none whose call has gone. No provider accepts anything else."""
    batches: list[list[LoggedMessage]] = []
    waiting: dict[str | None, list[LoggedMessage]] = {}
    for logged in context:
        if logged.message.role != "tool":
            batches.append([logged])
            waiting |= {call.id: batches[-1] for call in logged.message.calls}
        elif batch := waiting.pop(logged.message.call_id, None):
            batch.append(logged)
    return [logged for batch in batches for logged in batch]
