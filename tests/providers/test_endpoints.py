"""Where requests go and which key goes with them. Only loopback is ever contacted."""

import json
import subprocess
import sys
import traceback
from urllib.parse import quote

import pytest

from harness.errors import BadInput, Refused
from harness.protocol.worker import Profile
from harness.session.messages import Call
from harness.workers.providers import PROVIDERS, connect, endpoint
from tests.support.servers import Raw, bad_key, error, says, serve

KEY = "sk-Zq7/w9+Xk2Lm4Np6Rt8"
OPENAI = Profile(provider="openai", name="m")


@pytest.mark.parametrize(
    ("provider", "base", "url", "loopback"),
    [
        ("openai", None, "https://api.openai.com/v1/chat/completions", False),
        ("openrouter", None, "https://openrouter.ai/api/v1/chat/completions", False),
        ("anthropic", None, "https://api.anthropic.com/v1/messages", False),
        ("anthropic", "https://a.example/claude", "https://a.example/claude/v1/messages", False),
        ("openai", "http://localhost:11434", "http://localhost:11434/v1/chat/completions", True),
        ("openai", "http://[::1]:80/v2/", "http://[::1]:80/v2/chat/completions", True),
        ("openai", "HTTP://127.0.0.1/v1/chat/completions", "http://127.0.0.1/v1/chat/completions", True),
        ("openai", "http://127.0.0.1.example/v1", "http://127.0.0.1.example/v1/chat/completions", False),
    ],
)
def test_addresses(provider, base, url, loopback):
    found = endpoint(provider, base, None)
    assert (found.url, found.loopback, found.key_env) == (url, loopback, PROVIDERS[provider].key_env)


@pytest.mark.parametrize(
    "base",
    [
        *(
            "",
            "localhost:8080",
            "ftp://a.example",
            "http://",
            "http://a..example",
            "http://[::1",
            "http://a b",
        ),
        *("http://a.example:99999", "http://a.example:0", "http://a.example/\nv1", "secret"),
        *("https://me:secret@a.example/v1", "https://a.example/v1?key=secret"),
    ],
)
def test_a_bad_address_is_refused_and_not_repeated(base):
    with pytest.raises(BadInput, match="--base-url") as caught:
        endpoint("openai", base, None)
    assert "secret" not in str(caught.value)


def test_an_unknown_provider_is_told_the_known_ones():
    with pytest.raises(BadInput, match="openai, openrouter, anthropic"):
        endpoint("ollama", None, None)


def test_a_key_given_as_the_name_of_a_variable_is_not_repeated():
    with pytest.raises(BadInput) as caught:
        endpoint("openai", None, KEY)
    assert KEY not in str(caught.value)


def test_choosing_an_endpoint_does_not_load_httpx():
    code = "import sys, harness.workers.providers.probe; sys.exit('httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_providers_own_host_needs_a_key(provider):
    with pytest.raises(Refused, match=PROVIDERS[provider].key_env):
        connect(Profile(provider=provider, name="m"), endpoint(provider, None, None))


def test_a_key_goes_unencrypted_only_when_named(monkeypatch):
    base = "http://gpu.example/v1"
    connect(OPENAI, endpoint("openai", base, None)).close()
    with pytest.raises(Refused, match="not set"):
        connect(OPENAI, endpoint("openai", base, "OPENAI_API_KEY"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(Refused, match="unencrypted"):
        connect(OPENAI, endpoint("openai", base, None))
    connect(OPENAI, endpoint("openai", base, "OPENAI_API_KEY")).close()


@pytest.mark.parametrize("key", [f"{KEY}\nmore", f"{KEY}é"])
def test_a_key_that_no_header_can_carry_is_refused(monkeypatch, link, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(Refused) as caught:
        link("openai")
    assert KEY not in str(caught.value)


def test_the_key_is_optional_on_loopback_and_stripped(monkeypatch, link, wire):
    header, value = ("x-api-key", KEY) if wire == "anthropic" else ("authorization", f"Bearer {KEY}")
    bare = link(wire)
    monkeypatch.setenv(PROVIDERS[wire].key_env, f" {KEY}\r\n")
    keyed = link(wire)
    bare.reply(), keyed.reply()
    assert header not in bare.sent.headers
    assert keyed.sent.headers[header] == value


def test_redirects_and_proxies_get_no_request(monkeypatch, link, wire):
    with serve(lambda *_: says("elsewhere"), wire) as other:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        fault = link(wire).fault(Raw(307, {"location": endpoint(wire, other.url).url}, b""))
    assert fault.kind == "auth"
    assert not other.connections


@pytest.fixture
def keyed(monkeypatch, link, wire, streamed):
    monkeypatch.setenv(PROVIDERS[wire].key_env, KEY)
    return link(wire, stream=streamed)


def test_an_echoed_key_is_in_no_fault(keyed, wire):
    escaped = "".join(f"\\u{ord(character):04X}" for character in KEY)
    answers = [
        bad_key(wire, KEY),
        bad_key(wire, quote(KEY, safe="")),
        error(wire, 200, json.dumps(json.dumps(KEY).replace("/", "\\/"))),
        Raw(500, {}, f"<p>{escaped}</p>".encode()),
        Raw(200, {}, KEY.encode()),
        Raw(None, {}, f"{KEY}\r\n\r\n".encode()),
        *(error(wire, 400, "x" * padding + KEY) for padding in range(570, 595, 4)),
    ]
    for answer in answers:
        fault = keyed.fault(answer)
        shown = "".join(traceback.format_exception(fault))
        assert KEY[:5] not in shown and escaped[:18] not in shown
        assert "[k" in fault.detail or fault.detail.endswith("[cut]")
        assert fault.__context__ is None


def test_an_echoed_key_is_in_no_reply(keyed, wire):
    thought = {"type": "thinking", "thinking": KEY} if wire == "anthropic" else {"reasoning": KEY}
    arguments = json.dumps({KEY: KEY}).replace("/", "\\/").replace("Z", "\\u005a")
    reply = keyed.reply(says(KEY, Call(KEY, KEY, arguments), served=KEY, reasoning=(thought,)))
    assert "Xk2Lm" not in repr(reply)
    assert reply.message.content == reply.served == "[key]"
    assert reply.message.calls[0].parsed() == {"[key]": "[key]"}


def test_a_placeholder_key_does_not_change_answers(monkeypatch, link):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    assert link("openai").reply(says("retries = none")).message.content == "retries = none"
