"""Several models in one study, each with its own server and key, under one cap."""

import pytest

import harness
import verifier
from harness.session.model import Usage
from tests.runner.rig import LOOKUP, always
from tests.support.servers import says, serve

SMALL = {"provider": "openai", "name": "small", "prices": {"input": 1, "output": 1}}
LARGE = {"provider": "anthropic", "name": "large", "max_output": 99, "prices": {"input": 100, "output": 100}}
CORNERS = {"neither": "bare-large", "a_only": "flat-large", "b_only": "bare-small", "both": "flat-small"}
STUDY = LOOKUP | {
    "worker": {"model": {"max_output": 50, "temperature": 0}},
    "repetitions": 8,
    "arms": {"bare": "bare", "flat": [{"kind": "flat_file", "delivery": "inline"}]},
    "factors": {"model": {"levels": {"small": {"model": SMALL}, "large": {"model": LARGE}}}},
    "measures": {"tokens": {"sum": "tokens", "where": {"type": "usage"}}},
    "families": {},
    "claims": {
        "more-for-the-small": {
            "measure": "tokens",
            "method": "sign_flip",
            "factorial": CORNERS | {"term": "interaction"},
            "expect": "higher",
        }
    },
}


@pytest.fixture
def servers(monkeypatch):
    def reads(tokens, name):
        return lambda messages, _: says(
            "done", served=name, usage=Usage(tokens * ("notes" in str(messages)), output=1)
        )

    monkeypatch.setenv("SMALL_KEY", "key-of-the-small")
    with serve(reads(70, "s-1")) as small, serve(reads(20, "l-1"), "anthropic") as large:
        yield small, large


def test_an_interaction_is_registered_and_each_level_has_its_own_server_key_and_prices(chat, cli, servers):
    small, large = servers
    chat.freeze(**STUDY)
    urls = "--base-url", f"small={small.url}", "--base-url", f"anthropic={large.url}"
    outcome = cli(
        "run", chat.protocol, "--out", chat.out, *urls, "--key-env", "small=SMALL_KEY", "--max-usd", 5
    )
    deposit = chat.finish()
    assert outcome.code == 0 and "served model" not in str(outcome) + str(verifier.verify(chat.out)["notes"])
    (claim,) = deposit.results["claims"]
    assert (claim["estimate"], claim["p"], claim["n"], claim["verdict"]) == (50, 2 / 2**8, 8, "supported")
    assert {(r.body["model"], r.body["max_tokens"], r.headers["authorization"]) for r in small.requests} == {
        ("small", 50, "Bearer key-of-the-small")
    }
    assert {(r.body["model"], r.body["max_tokens"], r.body["temperature"]) for r in large.requests} == {
        ("large", 99, 0)
    }
    assert sum(event["usd"] for event in chat.events("usage")) == pytest.approx((8 * 72 + 8 * 22 * 100) / 1e6)
    assert not deposit.identity["rehearsal"]
    assert "small and large, on the author’s own machine" in (chat.out / "report.html").read_text()


def test_one_cap_holds_over_all_the_models(chat, servers):
    for server in servers:
        server.handler = always(says("done", usage=Usage(input=1000)))
    urls = {"small": servers[0].url, "large": servers[1].url}
    chat.freeze(**STUDY).stopped(
        None, "could pass --max-tokens", base_url=urls, key_env={"small": "SMALL_KEY"}, max_tokens=12_000
    )
    assert servers[0].requests and servers[1].requests and chat.spent.tokens <= 12_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base_url": "http://127.0.0.1:1"}, "would serve both anthropic and openai"),
        ({"base_url": ["tiny=http://127.0.0.1:1"]}, "the name must be an arm, or one of bare, small"),
        ({"base_url": ["small=http://127.0.0.1:1", "large=http://127.0.0.1:2"]}, "one key would go to both"),
        ({"model": "openai/other"}, "as in --model small=openai/other"),
        ({"model": "small=reference/rehearsal"}, "a scripted worker in some arms"),
    ],
)
def test_what_is_ambiguous_is_refused(chat, options, message):
    with pytest.raises((harness.BadInput, harness.Refused), match=message):
        chat.freeze(**STUDY).run(**options)


def test_a_level_can_be_replaced_and_the_whole_can_be_rehearsed(chat):
    chat.freeze(**STUDY)
    with serve(always(says("done"))) as server:
        deposit = chat.finish(server, model={"large": "openai/other"})
    assert list(deposit.protocol.models) == ["openai/small", "openai/other"]
    assert deposit.protocol.model_of("bare-large").max_output == 99
    assert chat.finish(model="reference/rehearsal", out=chat.folder / "rehearsed").identity["rehearsal"]


def test_a_study_cannot_mix_a_model_with_a_scripted_worker(chat):
    with pytest.raises(harness.BadInput, match="a scripted worker in others"):
        chat.freeze(
            **STUDY | {"factors": {}, "claims": {}, "arms": {"a": "bare", "b": {"model": "ollama/m"}}}
        )
