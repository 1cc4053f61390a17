"""A Model over HTTP. Whatever the server sends, the outcome is a Reply or a Fault, without the key."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from harness.errors import BadInput
from harness.models.endpoints import SHORTEST_SECRET, Endpoint
from harness.models.failures import ROLES_MUST_ALTERNATE, failure, remedy, retry_after
from harness.models.providers import PROVIDERS
from harness.models.transport import Response, Transport, events
from harness.models.untrusted import Scrubber, load, obj, objects, well_formed
from harness.models.wires import wire_named
from harness.models.wires.carried import without_inline_reasoning
from harness.protocol.worker import Profile
from harness.session.costs import with_write_premium
from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Fault, Reply

BASE_BYTES = 1 << 20
BYTES_PER_TOKEN = 1 << 10
"""A response may be this much larger for each token of the cap: a stream wraps each in its own JSON."""
MAX_DETAIL = 600
MAX_LABEL = 200
SHORTEST_KEY_IN_ADDRESS = 20
"""A shorter piece of the address may be a word, such as a region, and so is left in replies."""

_HEADERS = {"content-type": "application/json", "accept-encoding": "identity", "user-agent": "prereg-harness"}


class Client:
    def __init__(self, profile: Profile, endpoint: Endpoint, key: str, always_join: bool) -> None:
        self._profile, self._flag = profile, endpoint.flag
        self._wire = wire_named(endpoint.wire)(profile, endpoint.address.host)
        self._wire.always_join = always_join
        in_address = endpoint.address.possible_keys(profile.name)
        self._scrub_detail = Scrubber(key, *in_address)
        self._scrub = Scrubber(
            key if len(key) >= SHORTEST_SECRET else "",
            *(piece for piece in in_address if len(piece) >= SHORTEST_KEY_IN_ADDRESS),
        )
        max_bytes = BASE_BYTES + BYTES_PER_TOKEN * profile.max_output
        self._transport = Transport(endpoint.address, self._headers(key), profile.timeout_seconds, max_bytes)

    def _headers(self, key: str) -> dict[str, str]:
        own = {name.lower(): value for name, value in self._profile.headers.items()}
        if self._scrub(own) != own:
            raise BadInput("a header in the profile holds the key, which a deposit would publish; remove it")
        if key_header := PROVIDERS[self._profile.provider].key_header:
            return _HEADERS | self._wire.headers("") | own | ({key_header: key} if key else {})
        return _HEADERS | self._wire.headers(key) | own

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        strict_roles = self._wire.strict_roles
        body = well_formed(self._wire.request(messages, tools)).encode()
        try:
            reply = self._clean(self._read(self._transport.post(body)), messages)
            message = without_inline_reasoning(self._wire.bound(reply.message, messages, tools))
            response = reply.response | ({"strict_roles": True} if strict_roles else {})
            return with_write_premium(replace(reply, message=message, response=response), self._profile)
        except RecursionError:
            fault = Fault("transient", "the reply is nested too deeply to read", billable=True)
        except Fault as raw:
            fault = Fault(raw.kind, self._detail(raw), billable=raw.billable, retry_after=raw.retry_after)
        if not strict_roles and ROLES_MUST_ALTERNATE.search(fault.detail):
            self._wire.strict_roles = True
            fault = Fault("layout", fault.detail)
        raise fault  # out here, so that it is chained to nothing that quotes the server

    def close(self) -> None:
        self._transport.close()

    def _read(self, response: Response) -> Reply:
        """The body's shape decides how it is read: servers answer a streamed request in either form."""
        raw = response.body.decode("utf-8-sig", "replace").strip()
        if raw.startswith("["):  # Gemini wraps an error in a list.
            body = next(iter(objects(load(raw))), {})
        else:
            body = obj(load(raw)) if raw.startswith("{") else self._wire.assemble(events(raw))
        if failed := failure(response.status, body, raw):
            if reply := failed.reply():
                return reply
            kind = failed.kind(response.headers, promises_retry_after=self._profile.provider == "anthropic")
            detail = f"HTTP {response.status}: {failed.words or 'no message'}"
            raise Fault(kind, detail, billable=failed.billable, retry_after=retry_after(response.headers))
        if reply := self._wire.reply(body):
            return reply
        raise Fault("transient", f"HTTP {response.status} without a whole reply: {raw}", billable=True)

    def _detail(self, fault: Fault) -> str:
        """One printable line. It is cut only once the key is out, or half a key would stay."""
        whole = self._scrub_detail(fault.detail)
        line = "".join(character if character.isprintable() else " " for character in whole[:MAX_DETAIL])
        line = " ".join(line.split()) + (" [cut]" if len(whole) > MAX_DETAIL else "")
        advice = remedy(fault.kind, line)
        return f"{line}; {advice.replace('--', self._flag)}" if advice else line

    def _clean(self, reply: Reply, history: Sequence[Message]) -> Reply:
        scrub, message = self._scrub, reply.message
        calls = [Call(scrub(call.id), scrub(call.name), scrub(call.arguments)) for call in message.calls]
        message = Message(
            "assistant",
            scrub(message.content),
            self._with_ids(calls, history),
            reasoning=tuple(map(scrub, message.reasoning)),
        )
        response = {name: scrub(mark)[:MAX_LABEL] for name, mark in reply.response.items()}
        return replace(reply, message=message, served=scrub(reply.served)[:MAX_LABEL], response=response)

    def _with_ids(self, calls: list[Call], history: Sequence[Message]) -> tuple[Call, ...]:
        """Replace each id that is missing, unsendable or already used, so that a result names one call."""
        taken = {call.id for message in history for call in message.calls}
        spare = (f"call{number:05}" for number in itertools.count(1))
        for at, call in enumerate(calls):
            if call.id in taken or not self._wire.call_id.fullmatch(call.id):
                calls[at] = replace(call, id=next(name for name in spare if name not in taken))
            taken.add(calls[at].id)
        return tuple(calls)
