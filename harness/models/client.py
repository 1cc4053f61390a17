"""A Model over HTTP, on any of the wires."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from harness.canonical import Json
from harness.models.endpoints import Endpoint
from harness.models.failures import ROLES_MUST_ALTERNATE, failure
from harness.models.service import BASE_BYTES, Service, json_body
from harness.models.transport import Response, events
from harness.models.wires import wire_named
from harness.models.wires.base import as_text
from harness.models.wires.carried import without_inline_reasoning
from harness.protocol.worker import Profile
from harness.session.costs import with_write_premium
from harness.session.envelope import Envelope
from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Fault, Reply

BYTES_PER_TOKEN = 1 << 10
"""A response may be this much larger for each token of the cap: a stream wraps each in its own JSON."""


class Client:
    def __init__(self, profile: Profile, endpoint: Endpoint, key: str, always_join: bool) -> None:
        self._profile, self.wire = profile, endpoint.wire
        self._wire = wire_named(endpoint.wire)(profile, endpoint.address.host)
        self._wire.always_join = always_join
        self._service = Service(profile, endpoint, key, self._wire.headers)
        self._max_bytes = BASE_BYTES + BYTES_PER_TOKEN * profile.max_output

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        return self.complete_with(messages, tools, {})

    def complete_with(
        self, messages: Sequence[Message], tools: Sequence[ToolSchema], settings: Json
    ) -> Reply:
        messages = self._wire.instructed(messages, settings)
        body = self._wire.request(messages, tools, settings)
        return self._send(body, messages, tools, unenforced=self._wire.unenforced(settings))

    def pass_on(self, messages: Sequence[Message], tools: Sequence[ToolSchema], envelope: Envelope) -> Reply:
        body = as_text(self._wire.passed(messages, tools, envelope))
        return self._send(body, messages, tools, headers=envelope.headers)

    def _send(
        self,
        body: str,
        messages: Sequence[Message],
        tools: Sequence[ToolSchema],
        *,
        unenforced: Sequence[str] = (),
        headers: Json | None = None,
    ) -> Reply:
        def read(response: Response) -> Reply:
            reply = self._read(response)
            message = self._wire.bound(self._clean(reply.message, messages), messages, tools)
            return replace(reply, message=without_inline_reasoning(message))

        strict_roles = self._wire.strict_roles
        try:
            reply = self._service.call(body, self._max_bytes, read, headers)
        except Fault as fault:
            if strict_roles or not ROLES_MUST_ALTERNATE.search(fault.detail):
                raise
            self._wire.strict_roles = True
            raise Fault("layout", fault.detail) from None
        marks = {"strict_roles": strict_roles, "unenforced": " ".join(unenforced)}
        response = reply.response | {name: mark for name, mark in marks.items() if mark}
        return with_write_premium(replace(reply, response=response), self._profile)

    def close(self) -> None:
        self._service.close()

    def _read(self, response: Response) -> Reply:
        """The body's shape decides how it is read: servers answer a streamed request in either form."""
        raw = response.text
        body = json_body(raw) if raw.startswith(("{", "[")) else self._wire.assemble(events(raw))
        if failed := failure(response.status, body, raw):
            if reply := failed.reply():
                return reply
            raise self._service.fault(failed, response)
        if reply := self._wire.reply(body):
            return reply
        raise Fault("transient", f"HTTP {response.status} without a whole reply: {raw}", billable=True)

    def _clean(self, message: Message, history: Sequence[Message]) -> Message:
        scrub = self._service.scrub
        calls = [Call(scrub(call.id), scrub(call.name), scrub(call.arguments)) for call in message.calls]
        return Message(
            "assistant",
            scrub(message.content),
            self._with_ids(calls, history),
            reasoning=tuple(map(scrub, message.reasoning)),
        )

    def _with_ids(self, calls: list[Call], history: Sequence[Message]) -> tuple[Call, ...]:
        """Replace each id that is missing, unsendable or already used, so that a result names one call."""
        taken = {call.id for message in history for call in message.calls}
        spare = (f"call{number:05}" for number in itertools.count(1))
        for at, call in enumerate(calls):
            if call.id in taken or not self._wire.call_id.fullmatch(call.id):
                calls[at] = replace(call, id=next(name for name in spare if name not in taken))
            taken.add(calls[at].id)
        return tuple(calls)
