"""A provider's route over HTTP. Whatever the server sends, the outcome is a Reply or a Fault, without the key."""

from collections.abc import Callable
from dataclasses import replace

from harness.canonical import Json
from harness.errors import BadInput
from harness.models.endpoints import SHORTEST_SECRET, Endpoint
from harness.models.failures import Failure, remedy, retry_after
from harness.models.providers import PROVIDERS
from harness.models.transport import Response, Transport
from harness.models.untrusted import Scrubber, load, obj, objects, well_formed
from harness.protocol.worker import Profile
from harness.session.model import Fault, Reply

BASE_BYTES = 1 << 20
"""A response of this size is always accepted."""
MAX_DETAIL = 600
MAX_LABEL = 200
SHORTEST_KEY_IN_ADDRESS = 20
"""A shorter piece of the address may be a word, such as a region, and so is left in replies."""

_HEADERS = {"content-type": "application/json", "accept-encoding": "identity", "user-agent": "prereg-harness"}


class Service:
    def __init__(
        self, profile: Profile, endpoint: Endpoint, key: str, wire_headers: Callable[[str], dict[str, str]]
    ) -> None:
        """`wire_headers` is given the key."""
        self._profile, self._flag = profile, endpoint.flag
        in_address = endpoint.address.possible_keys(profile.name)
        self._scrub_detail = Scrubber(key, *in_address)
        self.scrub = Scrubber(
            key if len(key) >= SHORTEST_SECRET else "",
            *(piece for piece in in_address if len(piece) >= SHORTEST_KEY_IN_ADDRESS),
        )
        self._transport = Transport(
            endpoint.address, self._headers(key, wire_headers), profile.timeout_seconds
        )

    def _headers(self, key: str, wire_headers: Callable[[str], dict[str, str]]) -> dict[str, str]:
        own = {name.lower(): value for name, value in self._profile.headers.items()}
        if self.scrub(own) != own:
            raise BadInput("a header in the profile holds the key, which a deposit would publish; remove it")
        if key_header := PROVIDERS[self._profile.provider].key_header:
            return _HEADERS | wire_headers("") | own | ({key_header: key} if key else {})
        return _HEADERS | wire_headers(key) | own

    def call(
        self, body: str, max_bytes: int, read: Callable[[Response], Reply], headers: Json | None = None
    ) -> Reply:
        """One try. `read` may raise a `Fault` that quotes the server, and must `scrub` the reply's message."""
        try:
            reply = read(self._transport.post(well_formed(body).encode(), max_bytes, headers))
            response = {name: self.scrub(mark)[:MAX_LABEL] for name, mark in reply.response.items()}
            return replace(reply, served=self.scrub(reply.served)[:MAX_LABEL], response=response)
        except RecursionError:
            fault = Fault("transient", "the reply is nested too deeply to read", billable=True)
        except Fault as raw:
            fault = Fault(raw.kind, self._detail(raw), billable=raw.billable, retry_after=raw.retry_after)
        raise fault  # out here, so that it is chained to nothing that quotes the server

    def fault(self, failed: Failure, response: Response) -> Fault:
        kind = failed.kind(response.headers, promises_retry_after=self._profile.provider == "anthropic")
        detail = f"HTTP {response.status}: {failed.words or 'no message'}"
        return Fault(kind, detail, billable=failed.billable, retry_after=retry_after(response.headers))

    def close(self) -> None:
        self._transport.close()

    def _detail(self, fault: Fault) -> str:
        """One printable line. It is cut only once the key is out, or half a key would stay."""
        whole = self._scrub_detail(fault.detail)
        line = "".join(character if character.isprintable() else " " for character in whole[:MAX_DETAIL])
        line = " ".join(line.split()) + (" [cut]" if len(whole) > MAX_DETAIL else "")
        advice = remedy(fault.kind, line)
        return f"{line}; {advice.replace('--', self._flag)}" if advice else line


def json_body(raw: str) -> Json:
    """Gemini wraps an error in a list."""
    value = load(raw)
    return next(iter(objects(value)), {}) if isinstance(value, list) else obj(value)
