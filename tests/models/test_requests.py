"""What is sent: settings, the cap, and histories that each API would accept."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import httpx
import pytest

from harness.errors import BadInput
from harness.models import probe
from harness.models.wires.chat import Chat
from harness.protocol.worker import Profile
from harness.session.messages import Call, Message
from harness.session.model import Fault
from tests.support.servers import says

ASK = Message("user", "Go")
CALLS = Message("assistant", "", (Call("a", "read", '{"path": "x"}'), Call("b", "list", "{}")))
A, B = Message("tool", "one", call_id="a"), Message("tool", "", call_id="b")
NOTICE = Message("user", "A notice")


def test_the_server_sees_the_history_and_tools_as_they_are(link, wire):
    history = [Message("system", "Be brief"), ASK, CALLS, A, B, NOTICE, says("é\0").message, ASK]
    client = link(wire)
    client.reply(messages=history, tools=probe.TOOLS)
    assert (client.sent.messages, client.sent.tools) == (history, list(probe.TOOLS))


@pytest.mark.parametrize("wire", ["openai", "responses"])
def test_user_messages_in_a_row_are_sent_as_one(link, wire):
    client = link(wire)
    client.reply(messages=[NOTICE, NOTICE, ASK])
    assert client.sent.messages == [Message("user", "A notice\n\nA notice\n\nGo")]


def test_anthropic_is_asked_to_cache_what_cells_share_and_what_turns_share(link):
    history = [Message("system", "Be brief"), NOTICE, ASK, CALLS, A, B]
    client, plain = link("anthropic"), link("anthropic", prompt_cache=False)
    client.reply(messages=history), plain.reply(messages=history)
    blocks = [
        *client.sent.body["system"],
        *(b for turn in client.sent.body["messages"] for b in turn["content"]),
    ]
    marked = [block.get("text") or block["tool_use_id"] for block in blocks if "cache_control" in block]
    assert marked == ["Be brief", "A notice", "b"]
    assert "cache_control" not in str(plain.sent.body)


def test_a_long_reply_from_anthropic_is_streamed(link):
    client = link("anthropic", max_output=32_000)
    assert client.reply().message.content == "Hi" and client.sent.body["stream"] is True


def test_a_notice_between_results_moves_behind_them(link, wire):
    client = link(wire)
    client.reply(messages=[ASK, CALLS, A, NOTICE, B])
    assert client.sent.messages == [ASK, CALLS, A, B, NOTICE]


@pytest.mark.parametrize(
    "history",
    [
        [ASK, Message("assistant", ""), NOTICE],
        [ASK, Message("assistant", " \n"), Message("assistant", "Hm"), Message("user", "")],
        [ASK, Message("assistant", "", reasoning=({"type": "reasoning", "encrypted_content": "t"},)), NOTICE],
        [Message("system", ""), CALLS, A, Message("tool", "", call_id="b", error=True)],
        [Message("user", "\ud800 \udfff"), Message("system", "Late")],
    ],
)
def test_awkward_histories_are_accepted(link, wire, history):
    assert link(wire).reply(messages=history).message.content == "Hi"


def test_malformed_calls_go_back_in_a_form_that_parses(link, wire):
    broken = ['{}""', "null", "[]", '{"path": "REA', "", '{"a": NaN}', "[" * 5000]
    calls = [Call(f"c{at}", "no such.tool", text) for at, text in enumerate(broken)]
    calls.append(Call("last", "", '{"a": "\\ud800"}'))
    results = [Message("tool", "Error", call_id=call.id, error=True) for call in calls]
    client = link(wire)
    client.reply(messages=[ASK, Message("assistant", "", tuple(calls)), *results])
    assert [call.parsed() for call in client.sent.messages[1].calls] == [{}] * 7 + [{"a": "\ufffd"}]


@pytest.mark.parametrize(
    "history", [[ASK, CALLS, A], [ASK, CALLS, A, NOTICE], [ASK, A], [ASK, CALLS, A, A, B]]
)
def test_the_stand_in_refuses_calls_and_results_that_do_not_pair(link, wire, history):
    with pytest.raises(Fault) as caught:
        link(wire).reply(messages=history)
    assert caught.value.kind == "rejected"


def test_the_stand_in_refuses_text_before_a_result(link):
    turns = [
        {"role": "user", "content": "Go"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "list", "input": {}}]},
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "!"},
                {"type": "tool_result", "tool_use_id": "a", "content": ""},
            ],
        },
    ]
    url = link("anthropic").server.url + "/messages"
    response = httpx.post(url, json={"max_tokens": 1, "messages": turns}, trust_env=False)
    assert response.status_code == 400 and "immediately after" in response.text


@pytest.mark.parametrize(
    ("provider", "own"),
    [
        ("openai", {"reasoning_effort": "low"}),
        (
            "openrouter",
            {
                "reasoning": {"effort": "low"},
                "transforms": [],
                "provider": {"sort": "price", "allow_fallbacks": False},
            },
        ),
        ("anthropic", {"output_config": {"effort": "low"}}),
    ],
)
def test_settings(link, provider, own):
    extra = {"top_k": 5, "tool_choice": "auto"}
    client = link(provider, max_output=77, temperature=0.0, reasoning_effort="low", extra_body=extra)
    client.reply()
    del client.sent.body["messages"]
    common = {"model": "m", "stream": False, "max_tokens": 77, "temperature": 0.0, "top_k": 5}
    assert client.sent.body == common | own


@pytest.mark.parametrize(
    ("host", "chosen", "field"),
    [
        ("api.openai.com", None, "max_completion_tokens"),
        ("localhost", None, "max_tokens"),
        ("openrouter.ai", None, "max_tokens"),
        ("localhost", "max_completion_tokens", "max_completion_tokens"),
    ],
)
def test_the_cap_goes_in_the_field_that_the_server_honours(host, chosen, field):
    text = Chat(Profile(provider="openai", max_output=9, output_cap_field=chosen), host).request(
        [ASK], (), {}
    )
    assert {name: value for name, value in json.loads(text).items() if name.startswith("max")} == {field: 9}


def test_extra_body_cannot_lift_the_cap_or_change_the_request(link, wire):
    caps = ["max_tokens", "max_completion_tokens", "MAX_TOKENS", "n_predict", "n", "n_cmpl", "best_of"]
    for name in [*caps, "model", "models", "messages", "tools", "stream", "temperature"]:
        with pytest.raises(BadInput, match=name):
            link(wire, temperature=0.0, extra_body={name: 2})


def test_extra_body_adds_to_a_field_that_the_harness_sets(link):
    client = link("openrouter", reasoning_effort="low", extra_body={"reasoning": {"exclude": True}})
    client.reply()
    assert client.sent.body["reasoning"] == {"effort": "low", "exclude": True}


def test_sixty_four_threads_are_in_flight_at_once_and_get_their_own_replies(link, wire):
    client, together = link(wire), Barrier(64, timeout=60)

    def echo(messages, tools):
        together.wait()
        return says(messages[0].content)

    client.server.handler = echo
    asks = [str(number) for number in range(128)]
    with ThreadPoolExecutor(64) as pool:
        replies = pool.map(lambda ask: client.model.complete([Message("user", ask)], ()), asks)
        assert [reply.message.content for reply in replies] == asks


def test_a_connection_is_used_again(link, wire):
    client = link(wire)
    for _ in range(5):
        client.reply()
    assert len(client.server.connections) < 5
