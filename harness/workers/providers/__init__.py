"""Clients for served models: where requests go, and which key goes with them."""

import ipaddress
import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from harness.errors import BadInput, Refused
from harness.protocol.worker import Profile
from harness.session.model import Model


@dataclass(frozen=True)
class Provider:
    base_url: str
    route: str
    key_env: str


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "/chat/completions", "OPENAI_API_KEY"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "/chat/completions", "OPENROUTER_API_KEY"),
    "anthropic": Provider("https://api.anthropic.com/v1", "/messages", "ANTHROPIC_API_KEY"),
}
_URL = re.compile(
    r"(?P<origin>https?://(?:[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[[0-9a-f:.]+\])(?::\d{1,5})?)"
    r"(?P<path>/[\w.~%/:@+=,-]*)?",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Endpoint:
    url: str
    """The whole address that requests are posted to."""
    key_env: str
    host: str
    loopback: bool
    key_named: bool = False
    """Whether the user named `key_env`, rather than the provider's default."""
    flag: str = "--"
    """What the options that set it start with, for errors to name them."""


def endpoint(
    provider: str, base_url: str | None = None, key_env: str | None = None, flag: str = "--"
) -> Endpoint:
    """Check the user's choices. Errors never repeat them, since a key is easily pasted into either."""
    known = _provider(provider)
    if key_env is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key_env):
        raise BadInput(f"{flag}key-env takes the name of a variable, such as {known.key_env}, not a key")
    origin, host, path = _split(known.base_url if base_url is None else base_url.strip(), flag)
    path = path.rstrip("/").removesuffix(known.route) or "/v1"
    if provider == "anthropic" and not path.endswith("/v1"):
        path += "/v1"
    url = origin + path + known.route
    return Endpoint(url, key_env or known.key_env, host, _is_loopback(host), key_env is not None, flag)


def keep_keys_apart(one: Endpoint, other: Endpoint) -> None:
    """Refuse to send one key to two servers, as two endpoints of one provider would by default."""
    origins = {_split(each.url, each.flag)[0] for each in (one, other)}
    if len(origins) > 1 and (key := _key(one)) and key == _key(other):
        raise Refused(
            f"one key would go to both {' and '.join(sorted(origins))}; give each its own, with "
            f"{one.flag}key-env and {other.flag}key-env. For a server that needs none, any word will do as its key"
        )


def connect(profile: Profile, endpoint: Endpoint) -> Model:
    """A client with its key read from the environment. Nothing is sent yet."""
    key = _key(endpoint)

    from harness.workers.providers.anthropic import AnthropicWire
    from harness.workers.providers.chat import ChatWire
    from harness.workers.providers.client import Client

    wire = AnthropicWire(profile) if profile.provider == "anthropic" else ChatWire(profile, endpoint.host)
    return Client(wire, profile, endpoint, key)


def _provider(name: str) -> Provider:
    if name not in PROVIDERS:
        raise BadInput(
            f"there is no provider {name!r}; use one of {', '.join(PROVIDERS)} "
            "(vLLM, Ollama and llama.cpp are openai/NAME with --base-url)"
        )
    return PROVIDERS[name]


def _split(url: str, flag: str) -> tuple[str, str, str]:
    """The origin, host and path."""
    if re.match(r"[^/]*//[^/]*@|.*[?#]", url):
        raise BadInput(
            f"{flag}base-url must hold no user name, password, query or fragment; "
            f"put the key in an environment variable and name it with {flag}key-env"
        )
    try:
        parts = urlsplit(url)
        if (match := _URL.fullmatch(url)) and parts.hostname and parts.port != 0:
            return match["origin"].lower(), parts.hostname.rstrip("."), parts.path
    except ValueError:
        pass
    raise BadInput(f"{flag}base-url is not an http or https address; write it like http://127.0.0.1:8080/v1")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _key(endpoint: Endpoint) -> str:
    name, host, flag = endpoint.key_env, endpoint.host, endpoint.flag
    key = os.environ.get(name, "").strip()
    if not key and endpoint.key_named:
        raise Refused(f"the variable that {flag}key-env names is empty or not set; export the key in it")
    if not key and any(host == urlsplit(known.base_url).hostname for known in PROVIDERS.values()):
        raise Refused(
            f"{host} needs a key, and {name} is not set; export it, "
            f"or give {flag}base-url to use a server of your own"
        )
    if not re.fullmatch(r"[!-~]*", key):
        raise Refused(f"{name} holds a space or a character outside ASCII, which no key has; set it again")
    if key and endpoint.url.startswith("http:") and not (endpoint.loopback or endpoint.key_named):
        raise Refused(
            f"{name} would travel to {host} unencrypted; use https, unset {name}, "
            f"or allow it with {flag}key-env {name}"
        )
    return key
