"""The session's side of an outside agent: what each of its requests comes to."""

from collections.abc import Sequence
from dataclasses import replace

from harness.agents.loop import Turns
from harness.agents.outside.history import AgentMessage, History
from harness.agents.outside.options import CommandOptions
from harness.agents.outside.steps import Steps
from harness.canonical import Json
from harness.deposit.events import UsageEvent
from harness.models.asked import OVERFLOW, Asked, Refusal
from harness.session.endings import Ended
from harness.session.envelope import Envelope
from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Fault, Reply
from harness.session.session import MAX_LOG_BYTES, LoggedMessage, Session
from harness.session.tools import Tool, ToolError

MAX_OVERFLOWS = 3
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
        self.side_call_was_cut = False
        """Whether the latest reply was to a side call, and met the output cap."""
        self._harness_tools = dict(session.tools)
        self._agent_tools: list[ToolSchema] | None = None
        self._turns = Turns(session)
        self._running: tuple[Reply, AgentMessage] | None = None
        """A reply whose calls the agent is running."""
        self._result: Message | None = None
        """What the agent reported for the call that is being answered."""

    def begin(self, spec: CommandOptions) -> str:
        """Take up the prompt that the session has just added, and return it."""
        prompt = next(s for s in reversed(self.session.context) if s.origin in ("prompt", "reminder"))
        self._harness_tools = {
            n: tool for n, tool in self._harness_tools.items() if tool.channel or n not in spec.replaces
        }
        self._spec = spec
        if not spec.resumes:
            self.history.expected = []
        self.history.saw(prompt.message, prompt)
        self.runs, self.answer = self.runs + 1, None
        return prompt.message.content

    def respond(self, asked: Asked) -> Reply | Refusal:
        """An overflow goes back to the agent, which may know how to shorten its history."""
        try:
            return self._side_call(asked) if self.is_side_call(asked) else self._next_reply(asked)
        except (Ended, Fault) as error:
            full = isinstance(error, Fault) or error.state == "overflow"
            if not full or self.session.cell.log.size > MAX_LOG_BYTES:
                raise
            self.overflows += 1
            if self.overflows > MAX_OVERFLOWS:
                raise Ended("overflow", error.detail) from None
            return OVERFLOW

    def is_side_call(self, asked: Asked) -> bool:
        """Whether a request is outside the conversation, as one for a summary is. Most such have no tools."""
        last = asked.messages[-1]
        is_marked = last.role == "user" and last.content.lstrip().startswith(tuple(self._spec.side_calls))
        return asked.aside or is_marked or bool(self._agent_tools and not asked.tools)

    def _side_call(self, asked: Asked) -> Reply:
        cell = self.session.cell
        # A summary may be the only request that holds some results. Older recordings lack `aside`, and pass them by.
        if asked.aside and self._has_results(asked.messages):
            self.answer_calls(asked.messages)
        cell.meter.check_limits()
        made = sum(usage.purpose == "agent" for usage in UsageEvent.among(cell.log.events))
        if made >= cell.meter.limits.turns:
            raise Ended("turn_limit", f"the agent made {made} side calls")
        known = self.history.aside(asked.messages)
        messages = [logged for each in known for logged in each.logged]
        envelope = _by_id(asked.envelope, [each.logged[0] for each in known])
        reply = self.session.side_call("agent", messages, asked.tools, asked.settings, envelope)
        self.side_call_was_cut = reply.stop == "length"
        return reply

    def _has_results(self, messages: Sequence[Message]) -> bool:
        running = {call.id for call in self._running[0].message.calls} if self._running else set()
        return any(message.call_id in running for message in messages)

    def _next_reply(self, asked: Asked) -> Reply:
        """Carry on until there is a reply for the agent: one with a call of its own, or with none at all."""
        self.answer_calls(asked.messages)
        envelope = _by_id(asked.envelope, self.history.follow(asked.messages))
        self._offer(asked.tools)
        while True:
            reply = self._turns.reply(asked.settings, envelope)
            self.answer, self.overflows, self.side_call_was_cut = reply.message.content, 0, False
            for_agent = tuple(filter(self._agent_runs, reply.message.calls))
            if for_agent or not reply.message.calls:
                message = replace(reply.message, calls=for_agent)
                known = self.history.saw(message, self.session.context[-1])
                self._running = (reply, known) if for_agent else None
                return replace(reply, message=message)
            self._turns.answer(reply.message.calls, self.session.run_tool)

    def answer_calls(self, messages: Sequence[Message] = ()) -> None:
        """Answer the last reply's calls in their order: the agent's from its history, and the rest here."""
        if self._running is None:
            return
        (reply, known), self._running = self._running, None
        results = {message.call_id: message for message in messages if message.role == "tool"}
        if self._spec.tidies_calls:
            ids = [call.id for call in reply.message.calls if self._agent_runs(call)]
            for message in messages:
                if [call.id for call in message.calls] == ids:
                    self.history.stores_as(known, message)

        def run(call: Call) -> bool:
            by_agent = self._agent_runs(call)
            self._result = result = results.get(call.id) if by_agent else None
            well_formed = self.session.run_tool(call)
            if result:
                self.history.saw(result, self.session.context[-1])
            elif not by_agent:
                known.logged.append(self.session.context[-1])
            return well_formed

        self._turns.answer(reply.message.calls, run)

    def _agent_runs(self, call: Call) -> bool:
        return (
            call.name in self.session.tools
            and call.name not in self._harness_tools
            and call.parsed() is not None
        )

    def _offer(self, schemas: list[ToolSchema]) -> None:
        if schemas != self._agent_tools:
            self._agent_tools = schemas
            own = [
                Tool(schema, self._reported_result)
                for schema in schemas
                if schema.name not in self._harness_tools
            ]
            self.session.offer([*own, *self._harness_tools.values()])

    def _reported_result(self, _: Json) -> str:
        if self._result is None:
            raise ToolError(WORDING["no_result"])
        if self._result.error:
            raise ToolError(self._result.content)
        return self._result.content


def _by_id(envelope: Envelope | None, logged: Sequence[LoggedMessage]) -> Envelope | None:
    """`logged` has what stands for each of the request's messages."""
    return envelope and envelope.renumbered((at, each.id) for at, each in enumerate(logged))
