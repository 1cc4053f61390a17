"""A conversation as the reference worker reads it. It keeps nothing from one call to the next."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from harness.canonical import Json, sha256
from harness.draws import Draws
from harness.protocol.worker import Habits
from harness.session.messages import Call, Message, ToolSchema

_NOTICE = re.compile(r"<([\w-]+)>\n(.*)\n</\1>", re.DOTALL)
_MORE = re.compile(r"continue with offset (\d+)\]$")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


class Step(NamedTuple):
    """A tool call that is still in the context, with its result."""

    name: str
    arguments: Json
    result: str


class Move(NamedTuple):
    """A tool call that the worker has in mind."""

    name: str
    arguments: Json


def words(text: str) -> set[str]:
    """Rough stems of the longer words, for judging whether two texts are about the same thing."""
    return {word[:5] for word in re.findall(r"[a-z]{4,}", text.lower())}


def next_offset(result: str) -> int | None:
    """Where a result that came in parts says to carry on."""
    return int(more[1]) if (more := _MORE.search(result[-100:])) else None


def _unquoted(result: str) -> str:
    """A tool that answers in JSON is read for its strings, so that an escaped line end is no part of a word."""
    if result.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            json.loads(result)
            return "\n".join(map(json.loads, _STRING.findall(result)))
    return result


class View:
    def __init__(self, messages: Sequence[Message], tools: Sequence[ToolSchema], habits: Habits) -> None:
        self.messages, self.habits = messages, habits
        self.tools = {tool.name: tool for tool in tools}
        self.task = ""
        """What it was asked to do. It seeds every habit, so arms that share a task share their luck."""

    def tends(self, probability: float, *occasion: object) -> bool:
        """Whether a habit shows on this occasion. Asking twice gives the same answer."""
        return self.draws(*occasion).chance(probability)

    def slipped(self, value: str, *occasion: object) -> str:
        """A value as it copies it out: now and then, without the last character."""
        return value[:-1] if self.tends(self.habits.slips, "slip", *occasion) else value

    def draws(self, *occasion: object) -> Draws:
        return Draws(self.task, *occasion)

    @cached_property
    def said(self) -> list[str]:
        """What the user's side has said, less tagged notices."""
        return [m.content for m in self.messages if m.role == "user" and not _NOTICE.fullmatch(m.content)]

    @property
    def last_said(self) -> str:
        return self.said[-1] if self.said else ""

    @cached_property
    def steps(self) -> list[Step]:
        results = {message.call_id: message.content for message in self.messages if message.role == "tool"}
        calls = (call for message in self.messages for call in message.calls)
        return [Step(call.name, call.parsed() or {}, results.get(call.id, "")) for call in calls]

    @cached_property
    def noticed(self) -> list[str]:
        """The lines of tagged notices that it paid attention to."""
        notices = (_NOTICE.fullmatch(message.content) for message in self.messages if message.role == "user")
        lines = (line for notice in notices if notice for line in notice[2].split("\n"))
        return [
            line for line in lines if self.tends(self.habits.follows_notice, "notice", line.split(" ")[0])
        ]

    def texts(self) -> Iterator[str]:
        """Everything that it has taken in."""
        yield from self.said
        yield from self.noticed
        yield from (s.result if s.name in ("read", "bash") else _unquoted(s.result) for s in self.steps)

    def result(self, name: str, /, **arguments: Any) -> str | None:
        """What the latest such call returned, if one is in the context."""
        return next(
            (s.result for s in reversed(self.steps) if (s.name, s.arguments) == (name, arguments)), None
        )

    def first_new(self, moves: Iterable[Move]) -> Message | None:
        """The first of these moves that it has a tool for and has not yet made."""
        for name, arguments in moves:
            if name in self.tools and self.result(name, **arguments) is None:
                return self.call(name, **arguments)
        return None

    def call(self, name: str, /, **arguments: Any) -> Message:
        text, last = json.dumps(arguments), self.messages[-1]
        unique = f"{len(self.messages)} {last.call_id} {name} {text}"
        return Message("assistant", "", (Call(f"call_{sha256(unique.encode())[:12]}", name, text),))

    def say(self, text: str) -> Message:
        return Message("assistant", text)
