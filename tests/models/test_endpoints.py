"""Where requests go and which key goes with them. Only loopback is ever contacted."""

import json
import subprocess
import sys
import traceback
from contextlib import closing, suppress
from urllib.parse import quote

import pytest

from harness.errors import BadInput, Refused
from harness.models import check_profile, connect
from harness.models.endpoints import endpoint
from harness.models.providers import PROVIDERS
from harness.protocol.worker import Profile
from harness.session.messages import Call, Message
from harness.session.model import Fault
from tests.support.servers import PROFILES, Raw, bad_key, error, says, serve

KEY = "sk-Zq7/w9+Xk2Lm4Np6Rt8"
OPENAI = Profile(provider="openai", name="m")
AZURE, VERSION = "https://mine.openai.azure.com", "?api-version=2025-04-01-preview"


@pytest.mark.parametrize(
    ("provider", "base", "url", "loopback"),
    [
        ("openai", None, "https://api.openai.com/v1/responses", False),
        ("openai", "https://eu.api.openai.com", "https://eu.api.openai.com/v1/responses", False),
        ("gemini", None, "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions", False),
        ("deepseek", None, "https://api.deepseek.com/v1/chat/completions", False),
        ("ollama", None, "http://127.0.0.1:11434/api/chat", True),
        ("ollama", "http://localhost:9/v1", "http://localhost:9/api/chat", True),
        ("azure", AZURE, f"{AZURE}/openai/v1/responses", False),
        ("azure", f"{AZURE}{VERSION}", f"{AZURE}/openai/deployments/m/chat/completions{VERSION}", False),
        ("azure", f"{AZURE}/openai/responses{VERSION}", f"{AZURE}/openai/responses{VERSION}", False),
        (
            "azure",
            f"{AZURE}/openai/deployments/x{VERSION}",
            f"{AZURE}/openai/deployments/x/chat/completions{VERSION}",
            False,
        ),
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
    found = endpoint(Profile(provider=provider, name="m"), base, None)
    assert (found.address.url, found.address.loopback) == (url, loopback)
    assert found.key_env == PROVIDERS[provider].key_env


@pytest.mark.parametrize(
    "settings",
    [{"wire": "chat"}, {"extra_body": {"seed": 1}}, {"output_cap_field": "max_tokens"}, {"max_output": 8}],
)
def test_a_profile_that_was_written_for_chat_stays_on_it(settings):
    assert endpoint(Profile(provider="openai", name="m", **settings)).wire == "chat"


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("gpu.example", "http://gpu.example:11434"),
        ("https://gpu.example/", "https://gpu.example"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, origin):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert endpoint(Profile(provider="ollama", name="m")).address.origin == origin


def test_azure_needs_an_address_and_takes_its_key_in_its_own_header(monkeypatch, link):
    with pytest.raises(Refused, match="AZURE_OPENAI_ENDPOINT"):
        endpoint(Profile(provider="azure", name="m"))
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    client = link("azure", **{"wire": "chat"})
    client.reply()
    assert client.sent.headers["api-key"] == KEY and "authorization" not in client.sent.headers
    assert "max_completion_tokens" in client.sent.body


def test_a_profile_sets_headers(link, wire):
    client = link(wire, headers={"Anthropic-Beta": "some-beta", "X-Title": "A study"})
    client.reply()
    assert (client.sent.headers["anthropic-beta"], client.sent.headers["x-title"]) == ("some-beta", "A study")


@pytest.mark.parametrize(
    "line",
    [
        "Authorization: hunter22",
        "x-api-key: hunter22",
        "Helicone-Auth: hunter22",
        "X-Note: Bearer hunter22",
        "X-Note: sk-hunter22hunter22",
        "Host: hunter22.example",
        "X-Note: hunter22é",
    ],
)
def test_a_header_that_is_secret_or_unsafe_is_refused_and_not_repeated(cli, tmp_path, line):
    (tmp_path / "m.yaml").write_text(f"provider: openai\nname: m\nheaders:\n  {line}\n")
    outcome = cli("plan", "questions", "--model", "m.yaml")
    assert outcome.code == 2 and "m.yaml:4: headers." in outcome.err and "hunter22" not in outcome.err


def test_a_header_that_holds_the_key_is_refused(monkeypatch, link):
    monkeypatch.setenv("OPENAI_API_KEY", "0123456789")
    with pytest.raises(BadInput, match="holds the key"):
        link("openai", headers={"X-Note": "0123456789"})


@pytest.mark.parametrize("exempt", [False, True])
def test_no_proxy_may_name_a_port(monkeypatch, link, exempt):
    """Both servers are on loopback, which is made to pass for another host."""
    monkeypatch.setattr("harness.models.endpoints.Address.loopback", False)
    monkeypatch.setattr("harness.models.endpoints._is_a_vendors", lambda _: False)
    with serve(None) as proxy, serve(lambda *_: says("Hi")) as server:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", f"127.0.0.1:{server.server_port if exempt else 9}")
        with closing(connect(OPENAI, endpoint(OPENAI, server.url))) as model, suppress(Fault):
            model.complete([Message("user", "Hello")], ())
    assert (bool(server.connections), bool(proxy.connections)) == (exempt, not exempt)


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
        endpoint(OPENAI, base, None)
    assert "secret" not in str(caught.value)


def test_an_unknown_provider_or_wire_is_told_the_known_ones():
    with pytest.raises(BadInput, match="anthropic, azure, deepseek, gemini"):
        check_profile(Profile(provider="xyz"))
    with pytest.raises(BadInput, match="did you mean responses"):
        check_profile(Profile(provider="openai", wire="response"))


def test_a_key_given_as_the_name_of_a_variable_is_not_repeated():
    with pytest.raises(BadInput) as caught:
        endpoint(OPENAI, None, KEY)
    assert KEY not in str(caught.value)


def test_choosing_an_endpoint_does_not_load_a_client():
    code = "import sys, harness.models.probe; sys.exit(not {'httpx', 'pycurl'}.isdisjoint(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("provider", sorted(PROVIDERS.keys() - {"ollama"}))
def test_a_providers_own_host_needs_a_key(provider):
    with pytest.raises(Refused, match=PROVIDERS[provider].key_env):
        profile = Profile(provider=provider, name="m")
        connect(profile, endpoint(profile, AZURE if provider == "azure" else None))


def test_a_key_goes_unencrypted_only_when_named(monkeypatch):
    base = "http://gpu.example/v1"
    connect(OPENAI, endpoint(OPENAI, base, None)).close()
    with pytest.raises(Refused, match="not set"):
        connect(OPENAI, endpoint(OPENAI, base, "OPENAI_API_KEY"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(Refused, match="unencrypted"):
        connect(OPENAI, endpoint(OPENAI, base, None))
    connect(OPENAI, endpoint(OPENAI, base, "OPENAI_API_KEY")).close()


@pytest.mark.parametrize("key", [f"{KEY}\nmore", f"{KEY}é"])
def test_a_key_that_no_header_can_carry_is_refused(monkeypatch, link, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(Refused) as caught:
        link("openai")
    assert KEY not in str(caught.value)


def test_the_key_is_optional_on_loopback_and_stripped(monkeypatch, link, wire):
    header, value = ("x-api-key", KEY) if wire == "anthropic" else ("authorization", f"Bearer {KEY}")
    bare = link(wire)
    monkeypatch.setenv(PROVIDERS[PROFILES[wire]["provider"]].key_env, f" {KEY}\r\n")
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
        fault = link(wire).fault(Raw(307, {"location": other.url + other.format.path}, b""))
    assert fault.kind == "auth"
    assert not other.connections


@pytest.fixture
def keyed(monkeypatch, link, wire, streamed):
    monkeypatch.setenv(PROVIDERS[PROFILES[wire]["provider"]].key_env, KEY)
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
        assert "[k" in fault.detail or fault.detail.endswith("[cut]") or answer.status is None
        assert fault.__context__ is None


def test_an_echoed_key_is_in_no_reply(keyed, wire):
    thought = {"reasoning": KEY} if wire == "openai" else {"type": "thinking", "thinking": KEY}
    arguments = json.dumps({KEY: KEY}).replace("/", "\\/").replace("Z", "\\u005a")
    reply = keyed.reply(says(KEY, Call(KEY, KEY, arguments), served=KEY, reasoning=(thought,)))
    assert "Xk2Lm" not in repr(reply)
    assert reply.message.content == reply.served == "[key]"
    assert reply.message.calls[0].parsed() == {"[key]": "[key]"}


def test_a_placeholder_key_does_not_change_answers(monkeypatch, link):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    assert link("openai").reply(says("retries = none")).message.content == "retries = none"
