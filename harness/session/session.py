"""One conversation with a worker. Everything that reaches the model passes through here, and is logged."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from harness.canonical import Json, canonical, sha256
from harness.deposit.event_log import LoggedLine
from harness.deposit.events import (
    EditEvent,
    Event,
    MessageEvent,
    RequestEvent,
    SessionEvent,
    ToolEvent,
    ToolsEvent,
)
from harness.session.endings import Ended
from harness.session.envelope import Envelope
from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Fault, Reply
from harness.session.tools import BadArguments, Tool, ToolError
from harness.session.workspace import Workspace

if TYPE_CHECKING:
    from harness.session.cell import CellContext

T = TypeVar("T")

MAX_REMINDERS = 3
MAX_LOG_BYTES = 96 * 2**20
MAX_CHARACTERS = 4_000_000
"""For all the calls and reasoning of one reply, and for all the files that one session changes.
With it, the events that follow `MAX_LOG_BYTES` cannot take a log past what a reader accepts."""
WORDING = {
    "cut": "\n[cut here: the whole had {length} characters]",
    "unknown_tool": "There is no tool named {name}. The tools are: {tools}.",
    "not_an_object": "The arguments must be one JSON object.",
    "bad_argument": "Missing or wrong argument: {argument}.",
}


@dataclass(frozen=True, slots=True)
class LoggedMessage:
    """A message with its place in the event log."""

    id: int
    message: Message
    origin: str
    line: LoggedLine


class Session:
    """A conversation: its context, its tools and its workspace."""

    def __init__(self, cell: CellContext, name: str, workspace: Workspace, tools: Sequence[Tool]) -> None:
        self.cell, self.name, self.workspace = cell, name, workspace
        self.context: list[LoggedMessage] = []
        """The messages that the next request will hold."""
        self.edits = 0
        """How often the context has been edited."""
        self._envelope = Envelope()
        """The latest that was logged."""
        self._shared: dict[Callable[..., Any], Any] = {}
        for channel in cell.channels:
            channel.session = self
        offered = [
            replace(tool, channel=channel.kind) for channel in cell.channels for tool in channel.tools()
        ]
        self.tools = {tool.schema.name: tool for tool in (*tools, *offered)}
        self.schemas = [tool.schema for tool in self.tools.values()]
        self._tools_line = self.record(SessionEvent(tools=[schema.as_json() for schema in self.schemas]))
        if cell.system:
            self.add(Message("system", cell.system), "system")
        for channel in cell.channels:
            channel.start()
        for channel in cell.channels:
            if opening := channel.opening():
                self.notice(opening, channel=channel.kind)

    def record(self, event: Event) -> LoggedLine:
        event.session = self.name
        return self.cell.log.record(event)

    def emit(self, type: str, /, **fields: Any) -> LoggedLine:
        """Log an event of any kind, for measures to count."""
        return self.cell.log.emit(type, session=self.name, **fields)

    def offer(self, tools: Sequence[Tool]) -> None:
        """Offer these tools from now on. Only an outside agent, which brings its own, may."""
        self.tools = {tool.schema.name: tool for tool in tools}
        self.schemas = [tool.schema for tool in self.tools.values()]
        self._tools_line = self.record(ToolsEvent(tools=[schema.as_json() for schema in self.schemas]))

    def shared(self, make: Callable[[Session], T]) -> T:
        """The one `make(session)` of this session, through which channels work together."""
        if make not in self._shared:
            self._shared[make] = make(self)
        value: T = self._shared[make]
        return value

    def cut(self, text: str, limit: int | None = None) -> str:
        """The text within a limit (the protocol's, by default), mark included, so a second cut changes nothing."""
        limit = self.cell.meter.limits.characters if limit is None else limit
        mark = WORDING["cut"].format(length=len(text))
        return text if len(text) <= limit else text[: max(0, limit - len(mark))] + mark

    def add(
        self,
        message: Message,
        origin: str,
        *,
        aside: bool = False,
        channel: str | None = None,
        tool: str | None = None,
        holds: list[int] | None = None,
        stored: str | None = None,
    ) -> LoggedMessage:
        """Log a message and, unless it is `aside`, append it to the context."""
        event = MessageEvent(
            id=next(self.cell.message_ids),
            role=message.role,
            origin=origin,
            content=message.content,
            calls=[{"id": c.id, "name": c.name, "arguments": c.arguments} for c in message.calls] or None,
            call_id=message.call_id or None,
            error=message.error,
            reasoning=list(message.reasoning) or None,
            aside=aside,
            channel=channel or None,
            tool=tool or None,
            holds=holds or None,
            stored=stored,
        )
        logged = LoggedMessage(event.id, message, origin, self.record(event))
        if self.cell.log.size > MAX_LOG_BYTES:  # Only now, so that a reply that was paid for is on record.
            raise Ended("overflow", f"the event log passed {MAX_LOG_BYTES // 2**20} MiB")
        if not aside:
            self.context.append(logged)
        return logged

    def notice(self, text: str, channel: str | None = None) -> LoggedMessage:
        return self.add(Message("user", self.cut(text)), "notice", channel=channel)

    def edit(
        self,
        channel: str | None,
        action: str,
        remove: Sequence[LoggedMessage],
        insert: Sequence[LoggedMessage],
        at: int,
    ) -> None:
        """Take messages out of the context, then put others in at an index of what remains."""
        removed, inserted = [each.id for each in remove], [each.id for each in insert]
        self.record(EditEvent(channel=channel, action=action, remove=removed, insert=inserted, at=at))
        gone = set(removed)
        self.context = [each for each in self.context if each.id not in gone]
        self.context[at:at] = insert
        self.edits += 1

    def ask(
        self,
        prompt: str,
        owed: Callable[[str], str | None] = lambda answer: None,
        *,
        query: str | None = None,
    ) -> str:
        """Give the worker a prompt, and return its answer.

        `owed` returns a reminder while work remains. The same reminder again means that nothing moved.
        `query` is what a memory system is searched for: by default, the prompt's first paragraph.
        """
        for channel in self.cell.channels:
            channel.before_prompt(query or prompt.partition("\n\n")[0])
        self.add(Message("user", prompt), "prompt")
        for channel in self.cell.channels:
            channel.after_prompt(prompt)
        answer = self._work(owed)
        for channel in self.cell.channels:
            if request := channel.before_finish():
                self.add(Message("user", self.cut(request)), "reminder", channel=channel.kind)
                answer = self._work(owed)
        return answer

    def _work(self, owed: Callable[[str], str | None]) -> str:
        last, repeats = None, 0
        while reminder := owed(answer := self.cell.agent.work(self)):
            last, repeats = reminder, repeats + 1 if reminder == last else 1
            if repeats > MAX_REMINDERS:
                raise Ended("no_progress", f"{MAX_REMINDERS} reminders in a row changed nothing")
            self.add(Message("user", reminder), "reminder")
        return answer

    def reply(self, settings: Json | None = None, envelope: Envelope | None = None) -> Reply:
        """The model's next reply to the context, which the channels first add to and fit."""
        self.cell.meter.check_limits()
        for channel in self.cell.channels:
            channel.before_request()
        if self._shed(overflowed=False):
            for channel in self.cell.channels:
                channel.after_shed()
        while True:
            try:
                return self._complete(self.context, self.schemas, "work", settings, envelope)
            except Fault as overflow:
                if not self._shed(overflowed=True):
                    raise Ended("overflow", overflow.detail) from None

    def side_call(
        self,
        purpose: str,
        messages: Sequence[LoggedMessage],
        tools: Sequence[ToolSchema] = (),
        settings: Json | None = None,
        envelope: Envelope | None = None,
    ) -> Reply:
        """A metered call outside the conversation, such as a summary. Raises `Fault` if it overflows."""
        return self._complete(messages, tools, purpose, settings, envelope, aside=True)

    def _shed(self, overflowed: bool) -> bool:
        """Ask each channel in turn to make the context fit, until one changes it."""
        return any(channel.shed(overflowed) for channel in self.cell.channels)

    def _complete(
        self,
        logged: Sequence[LoggedMessage],
        tools: Sequence[ToolSchema],
        purpose: str,
        settings: Json | None,
        envelope: Envelope | None,
        *,
        aside: bool = False,
    ) -> Reply:
        lines = [self._tools_line, *(each.line for each in logged)]
        digest = sha256("".join([line.digest for line in lines]).encode())
        request = RequestEvent(
            purpose=purpose, messages=len(logged), sha256=digest, settings=settings or None
        )
        if aside:
            request.ids = [each.id for each in logged]
            request.tools = [tool.as_json() for tool in tools] or None
        if envelope:
            request.envelope, self._envelope = envelope.since(self._envelope), envelope
            envelope = envelope.renumbered((each.id, at) for at, each in enumerate(logged))
        self.record(request)
        messages, size = [each.message for each in logged], sum([line.size for line in lines])
        size += sum(len(canonical(more)) for more in (request.tools, request.settings) if more)
        size += len(canonical([envelope.fields, envelope.tools, envelope.messages])) if envelope else 0
        reply = self.cell.meter.complete(
            messages, tools, size, session=self.name, purpose=purpose, settings=settings, envelope=envelope
        )
        message = self._bounded(reply.message)
        self.add(message, "model", aside=aside)
        return reply if message == reply.message else replace(reply, message=message)

    def _bounded(self, reply: Message) -> Message:
        """Reasoning is signed and cannot be cut, so where it and the calls are too much, a mark stands for both."""
        calls = tuple(Call(call.id, self.cut(call.name), self.cut(call.arguments)) for call in reply.calls)
        if (rest := len(repr((calls, reply.reasoning)))) > MAX_CHARACTERS:
            mark = WORDING["cut"].format(length=len(reply.content) + rest)
            return Message("assistant", self.cut(reply.content + mark))
        return Message("assistant", self.cut(reply.content), calls, reasoning=reply.reasoning)

    def run_tool(self, call: Call) -> bool:
        """Answer one call, with an error if need be. False if the call itself was malformed."""
        arguments, failed, well_formed = call.parsed(), True, False
        if call.name not in self.tools:
            result = WORDING["unknown_tool"].format(name=call.name, tools=", ".join(self.tools))
        elif arguments is None:
            result = WORDING["not_an_object"]
        else:
            try:
                result, failed, well_formed = self._run(call, arguments), False, True
            except BadArguments as error:
                result = WORDING["bad_argument"].format(argument=error)
            except ToolError as error:
                result, well_formed = str(error), True
        self.record(ToolEvent(name=call.name, call_id=call.id, arguments=arguments, error=failed))
        self.add(Message("tool", self.cut(result), call_id=call.id, error=failed), "tool", tool=call.name)
        return well_formed

    def _run(self, call: Call, arguments: Json) -> str:
        tool = self.tools[call.name]
        if tool.channel is None:
            for channel in self.cell.channels:
                channel.before_tool(call, arguments)
        try:
            result = tool.run(arguments)
        except OSError as error:
            raise Ended("tool_error", f"{call.name}: {error.strerror or error}") from None
        for channel in self.cell.channels:
            result = channel.after_tool(call, arguments, result)
        return result
