"""A memory system's own model calls, made as side calls of a session: capped, logged and priced."""

import threading
from contextlib import ExitStack
from functools import cached_property
from typing import Self, cast

from harness.deposit.events import MessageEvent
from harness.memory.systems.system import Connection
from harness.models.gateway import Asked, LoopbackGateway, Refusal
from harness.protocol.worker import EMBEDDER, MEMORY
from harness.session.endings import Halt
from harness.session.messages import Call, Message, Role, ToolSchema
from harness.session.model import Fault, Reply
from harness.session.outside import SystemCall
from harness.session.session import LoggedMessage, Session

_OVER = Refusal("the harness has ended this piece of work")


class SystemCalls:
    """Within a `with` block, it answers what a system asks.

    Systems swallow errors and carry on with less. So whatever stopped a call is raised as the block ends.
    """

    def __init__(self, session: Session) -> None:
        self._session, self._stack = session, ExitStack()
        self._logged: dict[Message, LoggedMessage] = {}
        """A system tends to repeat a long prompt, which is logged once."""
        self._guard, self._open = threading.Lock(), True
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._guard:
            self._open = False
        self._stack.close()
        if self._failure:
            raise self._failure from None
        if "_gateway" in vars(self) and self._gateway.trouble:
            raise Halt(f"the gateway could not serve the memory system: {self._gateway.trouble}")

    def connect(self) -> Connection:
        return Connection(self._gateway.base_url, self._gateway.key)

    @cached_property
    def _gateway(self) -> LoopbackGateway:
        return self._stack.enter_context(LoopbackGateway(self._answer))

    def repeat(self, call: SystemCall) -> None:
        messages = [_as_sent(each) for each in call.messages]
        tools = [ToolSchema(**each) for each in call.request.tools or ()]
        self._call(Asked(messages, tools, call.request.settings or {}, call.request.purpose == EMBEDDER))

    def _answer(self, asked: Asked) -> Reply | Refusal:
        """On the gateway's threads. Calls take turns, as a cell has one log and one meter."""
        with self._guard:
            if self._failure or not self._open:
                return _OVER
            try:
                return self._call(asked)
            except Exception as failure:
                self._failure = failure
                return _OVER

    def _call(self, asked: Asked) -> Reply:
        session, purpose = self._session, EMBEDDER if asked.embedding else MEMORY
        if asked.embedding and session.cell.memory.embedder is None:
            raise Halt("the memory system asked for embeddings; name a model for them under memory.embedder")
        for message in asked.messages:
            if message not in self._logged:
                self._logged[message] = session.add(message, "side", aside=True)
        try:
            logged = [self._logged[message] for message in asked.messages]
            return session.side_call(purpose, logged, asked.tools, asked.settings)
        except Fault as overflow:
            raise Halt(
                f"a request of the memory system is too long for its {'embedder' if asked.embedding else 'model'} "
                f"({overflow.detail}); serve that with a longer context, or have the system send less at once"
            ) from None


def _as_sent(event: MessageEvent) -> Message:
    calls = tuple(Call(**call) for call in event.calls or ())
    return Message(cast(Role, event.role), event.content, calls, event.call_id, event.error)
