"""The session's side of an outside agent: what each of its requests comes to."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from harness.agents.loop import Turns
from harness.agents.outside.gateway import Refusal
from harness.agents.outside.history import History, Seen
from harness.agents.outside.steps import Steps
from harness.canonical import Json
from harness.deposit.events import UsageEvent
from harness.session.endings import Ended
from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Fault, Reply
from harness.session.session import MAX_LOG_BYTES, Session
from harness.session.tools import Tool, ToolError

MAX_OVERFLOWS = 3
OVERFLOW = Refusal("Your input exceeds the context window of this model.", code="context_length_exceeded")
WORDING = {"no_result": "This call was not run."}


class Conversation:
    """Lasts for a session, across every run of the agent in it."""

    def __init__(self, session: Session) -> None:
        self.session, self.history, self.steps = session, History(session), Steps()
        self.home: dict[str, bytes] = {}
        """The agent's HOME between runs."""
        self.runs = self.overflows = 0
        self.answer: str | None = None
        """The model's last words in this run. None until it has been called."""
        self._given = dict(session.tools)
        self._theirs: list[ToolSchema] | None = None
        self._turns = Turns(session)
        self._open: tuple[Reply, Seen] | None = None
        """A reply whose calls the agent is running."""
        self._result: Message | None = None

    def begin(self, replaces: Collection[str], resumes: bool) -> str:
        """Take up the prompt that the session has just added, and return it."""
        prompt = next(s for s in reversed(self.session.context) if s.origin in ("prompt", "reminder"))
        self._given = {n: tool for n, tool in self._given.items() if tool.channel or n not in replaces}
        if not resumes:
            self.history.view = []
        self.history.saw(prompt.message, prompt)
        self.runs, self.answer = self.runs + 1, None
        return prompt.message.content

    def respond(self, messages: Sequence[Message], tools: list[ToolSchema]) -> Reply | Refusal:
        """An overflow goes back to the agent, which may know how to shorten its history."""
        try:
            reply = self._side(messages) if self._theirs and not tools else self._work(messages, tools)
        except (Ended, Fault) as error:
            full = isinstance(error, Fault) or error.state == "overflow"
            if not full or self.session.cell.log.size > MAX_LOG_BYTES:
                raise
            self.overflows += 1
            if self.overflows > MAX_OVERFLOWS:
                raise Ended("overflow", error.detail) from None
            return OVERFLOW
        return replace(reply, message=replace(reply.message, reasoning=()))

    def _side(self, messages: Sequence[Message]) -> Reply:
        """A request with no tools, from an agent that has some, is outside the conversation: a summary, say."""
        cell = self.session.cell
        cell.meter.check_limits()
        made = sum(usage.purpose == "agent" for usage in UsageEvent.among(cell.log.events))
        if made >= cell.meter.limits.turns:
            raise Ended("turn_limit", f"the agent made {made} side calls")
        return self.session.side_call("agent", self.history.aside(messages))

    def _work(self, messages: Sequence[Message], tools: list[ToolSchema]) -> Reply:
        """Carry on until there is a reply for the agent: one with a call of its own, or with none at all."""
        self.settle(messages)
        self.history.follow(messages)
        self._offer(tools)
        while True:
            reply = self._turns.reply()
            self.answer, self.overflows = reply.message.content, 0
            theirs = tuple(filter(self._is_theirs, reply.message.calls))
            if theirs or not reply.message.calls:
                message = replace(reply.message, calls=theirs)
                seen = self.history.saw(message, self.session.context[-1])
                self._open = (reply, seen) if theirs else None
                return replace(reply, message=message)
            self._turns.answer(reply.message.calls, self.session.run_tool)

    def settle(self, messages: Sequence[Message] = ()) -> None:
        """Answer the last reply's calls in their order: the agent's from its history, and the rest here."""
        if self._open is None:
            return
        (reply, seen), self._open = self._open, None
        results = {message.call_id: message for message in messages if message.role == "tool"}

        def run(call: Call) -> bool:
            theirs = self._is_theirs(call)
            self._result = result = results.get(call.id) if theirs else None
            well_formed = self.session.run_tool(call)
            if result:
                self.history.saw(result, self.session.context[-1])
            elif not theirs:
                seen.said.append(self.session.context[-1])
            return well_formed

        self._turns.answer(reply.message.calls, run)

    def _is_theirs(self, call: Call) -> bool:
        return call.name in self.session.tools and call.name not in self._given and call.parsed() is not None

    def _offer(self, schemas: list[ToolSchema]) -> None:
        if schemas != self._theirs:
            self._theirs = schemas
            own = [Tool(schema, self._reported) for schema in schemas if schema.name not in self._given]
            self.session.offer([*own, *self._given.values()])

    def _reported(self, _: Json) -> str:
        if self._result is None:
            raise ToolError(WORDING["no_result"])
        return self._result.content
