"""Where a model's requests go, and which key goes with them.

Only the person who runs a study chooses either. Errors never repeat their choices, since a key is easily
pasted into the wrong option.
"""

import ipaddress
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from harness.errors import BadInput, Refused
from harness.models.providers import PROVIDERS
from harness.models.wires import WIRES, wire_named
from harness.models.wires.responses import needs_chat
from harness.protocol.worker import Profile

_URL = re.compile(
    r"(?P<origin>https?://(?:[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[[0-9a-f:.]+\])(?::\d{1,5})?)"
    r"(?P<path>/[\w.~%/:@+=,-]*)?"
    r"(?P<query>\?api-version=[\w.-]{1,40})?",
    re.ASCII | re.IGNORECASE,
)
_OPENAI_HOST = re.compile(r"(\w+\.)?api\.openai\.com")
_USUAL_PIECE = re.compile(
    r"v\d\w{0,6}|api|openai|anthropic|deployments|chat|completions|responses|messages|embeddings"
    r"|api-version|preview|\d{4}-\d\d-\d\d(-preview)?"
)
EMBEDDINGS = "/embeddings"
SHORTEST_SECRET = 8
"""A shorter key is a placeholder, such as `none`. Taking that out of replies would change the answers."""


class Address(NamedTuple):
    origin: str
    """The scheme, host and port."""
    path: str
    query: str

    @property
    def host(self) -> str:
        return (urlsplit(self.origin).hostname or "").rstrip(".")

    @property
    def loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def url(self) -> str:
        return "".join(self)

    def possible_keys(self, model: str) -> list[str]:
        """Some gateways take their key in the address, and servers quote that in their errors.

        Any piece of it may be one, except the usual words and the model's name. A short piece is given with
        the character before it, so that it matches no ordinary word.
        """
        pieces = re.findall(r"(.)([\w.~%+-]+)", self.path + self.query)
        return [
            spelling if len(piece) >= SHORTEST_SECRET else before + spelling
            for before, piece in pieces
            if not _USUAL_PIECE.fullmatch(piece) and unquote(piece) not in model
            for spelling in dict.fromkeys([piece, unquote(piece)])
        ]


@dataclass(frozen=True)
class Endpoint:
    address: Address
    """The whole address that requests are posted to."""
    wire: str
    key_env: str
    key_named: bool = False
    """Whether the user named `key_env`, or it is the provider's default."""
    flag: str = "--"
    """What the options that set it start with, for errors to name them."""


def endpoint(
    profile: Profile, base_url: str | None = None, key_env: str | None = None, flag: str = "--"
) -> Endpoint:
    base = _base(profile, base_url, flag)
    path, pasted_wire = _without_route(base.path)
    wire = profile.wire or pasted_wire or _default_wire(profile, base)
    path = _api_root(profile, base._replace(path=path), wire) + wire_named(wire).route
    return _with_key(profile, base._replace(path=path), wire, key_env, flag)


def embedder_endpoint(
    profile: Profile, base_url: str | None = None, key_env: str | None = None, flag: str = "--"
) -> Endpoint:
    """The provider's OpenAI-compatible route for embeddings, which lies beside its chat completions."""
    check_embedder(profile)
    base = _base(profile, base_url, flag)
    path, _ = _without_route(base.path.removesuffix(EMBEDDINGS))
    if profile.provider == "ollama":
        path = f"{path.removesuffix('/v1')}/v1"
    path = _api_root(profile, base._replace(path=path), "chat") + EMBEDDINGS
    return _with_key(profile, base._replace(path=path), "embeddings", key_env, flag)


def check_embedder(profile: Profile) -> None:
    able = [name for name, provider in PROVIDERS.items() if provider.embeds]
    if profile.provider not in able:
        raise BadInput(
            f"the embedder is {profile.label}, but {profile.provider} serves no embeddings; use one of "
            f"{', '.join(able)} (any compatible server is openai/NAME, at its own address)"
        )


def _base(profile: Profile, base_url: str | None, flag: str) -> Address:
    return _default_base(profile.provider, flag) if base_url is None else parse(base_url, f"{flag}base-url")


def _with_key(profile: Profile, address: Address, wire: str, key_env: str | None, flag: str) -> Endpoint:
    usual = PROVIDERS[profile.provider].key_env
    if key_env is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key_env):
        raise BadInput(f"{flag}key-env takes the name of a variable, such as {usual}, not a key")
    return Endpoint(address, wire, key_env or usual, key_env is not None, flag)


def parse(url: str, source: str) -> Address:
    """`source` is the option or the variable that the URL came from."""
    url = url.strip()
    match = _URL.fullmatch(url)
    if not match and re.match(r"[^/]*//[^/]*@|.*[?#]", url):
        raise BadInput(
            f"{source} must hold no user name, password or fragment, and no query but ?api-version=; "
            "put the key in an environment variable and name it with --key-env"
        )
    try:
        if match and urlsplit(url).hostname and urlsplit(url).port != 0:
            return Address(match["origin"].lower(), (match["path"] or "").rstrip("/"), match["query"] or "")
    except ValueError:
        pass
    raise BadInput(f"{source} is not an http or https address; write it like http://127.0.0.1:8080/v1")


def _default_base(name: str, flag: str) -> Address:
    provider = PROVIDERS[name]
    if provider.url_env and (given := os.environ.get(provider.url_env, "").strip()):
        return parse(_ollama_url(given) if name == "ollama" else given, provider.url_env)
    if provider.base_url is None:
        raise Refused(f"{name} has no default address; export {provider.url_env}, or give {flag}base-url")
    return parse(provider.base_url, name)


def _ollama_url(host: str) -> str:
    """OLLAMA_HOST may leave out the scheme or the port, and a server's may say that it listens everywhere."""
    if "://" not in host:
        host = f"http://{host}" if re.search(r":\d+(/|$)", host) else f"http://{host.rstrip('/')}:11434"
    return re.sub(r"//(0\.0\.0\.0|\[::\])?(?=[:/]|$)", "//127.0.0.1", host, count=1)


def _without_route(path: str) -> tuple[str, str | None]:
    """People paste the whole URL of a route. It then says which wire they mean."""
    for name, wire in WIRES.items():
        if path.endswith(wire.route):
            return path.removesuffix(wire.route), name
    return path, None


def _default_wire(profile: Profile, base: Address) -> str:
    """OpenAI's current models take tools only on Responses. So do Azure's, on its unversioned API."""
    unversioned_azure = profile.provider == "azure" and not base.query and "/deployments/" not in base.path
    if (_OPENAI_HOST.fullmatch(base.host) or unversioned_azure) and not needs_chat(profile):
        return "responses"
    return PROVIDERS[profile.provider].wire


def _api_root(profile: Profile, base: Address, wire: str) -> str:
    """The path that the wire's route is added to."""
    provider = PROVIDERS[profile.provider]
    if wire == "ollama":
        return base.path.removesuffix("/v1")
    if profile.provider == "azure" and base.path in ("", "/openai"):
        if not base.query:
            return provider.path
        return f"/openai/deployments/{quote(profile.name, safe='')}" if wire == "chat" else "/openai"
    if not base.path and provider.base_url and provider.base_url.startswith(f"{base.origin}/"):
        return provider.base_url.removeprefix(base.origin)
    if wire == "messages" and not base.path.endswith("/v1"):  # Anthropic's SDK adds this itself.
        return f"{base.path}/v1"
    return base.path or provider.path


def read_key(endpoint: Endpoint) -> str:
    """The key from the environment, or nothing for a server that may need none."""
    name, address, flag = endpoint.key_env, endpoint.address, endpoint.flag
    key = os.environ.get(name, "").strip()
    if not key and endpoint.key_named:
        raise Refused(f"the variable that {flag}key-env names is empty or not set; export the key in it")
    if not key and _is_a_vendors(address):
        raise Refused(
            f"{address.host} needs a key, and {name} is not set; export it, "
            f"or give {flag}base-url to use a server of your own"
        )
    if not re.fullmatch(r"[!-~]*", key):
        raise Refused(f"{name} holds a space or a character outside ASCII, which no key has; set it again")
    if key and address.origin.startswith("http:") and not (address.loopback or endpoint.key_named):
        raise Refused(
            f"{name} would travel to {address.host} unencrypted; use https, unset {name}, "
            f"or allow it with {flag}key-env {name}"
        )
    return key


def _is_a_vendors(address: Address) -> bool:
    hosts = {urlsplit(provider.base_url or "").hostname for provider in PROVIDERS.values()}
    return not address.loopback and (address.host in hosts or address.host.endswith(".openai.azure.com"))


def keep_keys_apart(endpoints: Iterable[Endpoint]) -> None:
    """Refuse to send one key to two servers, as two endpoints of one provider would by default."""
    for one, other in combinations(endpoints, 2):
        origins = sorted({one.address.origin, other.address.origin})
        if len(origins) > 1 and (key := read_key(one)) and key == read_key(other):
            options = " and ".join(dict.fromkeys(f"{each.flag}key-env" for each in (one, other)))
            raise Refused(
                f"one key would go to both {' and '.join(origins)}; give each its own, with {options}. "
                "For a server that needs none, any word will do as its key"
            )
