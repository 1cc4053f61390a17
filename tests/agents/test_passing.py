"""What a provider is sent when it speaks the agent's own wire, and when it speaks another."""

import json
from pathlib import Path

import pytest

from harness.runner.freezing import load
from tests.support.agents import call, freeze, logged, script, served
from tests.support.servers import says

AGENT = (Path(__file__).parents[1] / "support/wire_stand_in.py").read_text()
SCHEMA = {"type": "object", "properties": {"why": {"type": "string"}, "path": {"type": "string"}}}
MARK = {"cache_control": {"type": "ephemeral"}}
SYSTEM = "You are a software engineer working in a repository. Use the tools to do what is asked."


def parts(kind, *texts):
    return [{"type": kind, "text": text} for text in texts]


REQUESTS = {
    "/chat/completions": {
        "temperature": 0.3,
        "seed": 7,
        "messages": [
            {"role": "developer", "name": "rules", "content": [{"type": "text", "text": SYSTEM} | MARK]},
            {"role": "user", "content": "PROMPT"},
        ],
        "tools": [{"type": "function", "function": {"name": "look", "parameters": SCHEMA, "strict": True}}],
    },
    "/responses": {
        "reasoning": {"summary": "auto"},
        "prompt_cache_key": "one",
        "instructions": SYSTEM,
        "input": [
            {
                "type": "message",
                "id": "msg_1",
                "role": "developer",
                "content": parts("input_text", "One.", "Two."),
            },
            {"role": "user", "content": "An example."},
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"},
            {"type": "message", "role": "assistant", "content": parts("output_text", "Its answer.")},
            {"type": "message", "role": "user", "content": parts("input_text", "Before.", "PROMPT")},
        ],
        "tools": [
            {"type": "function", "name": "look", "parameters": SCHEMA, "strict": True},
            {
                "type": "namespace",
                "name": "n",
                "tools": [{"type": "function", "name": "look", "parameters": SCHEMA}],
            },
        ],
    },
    "/messages": {
        "thinking": {"type": "adaptive"},
        "metadata": {"user_id": "one"},
        "system": [{"type": "text", "text": "One."} | MARK, {"type": "text", "text": SYSTEM}],
        "messages": [
            {"role": "user", "content": "An example."},
            {
                "role": "assistant",
                "content": [{"type": "redacted_thinking", "data": "x"}, *parts("text", "Its answer.")],
            },
            {
                "role": "user",
                "content": [*parts("text", "Before."), {"type": "text", "text": "PROMPT"} | MARK],
            },
            {"role": "system", "content": "Late."},
        ],
        "tools": [{"name": "look", "input_schema": SCHEMA, "strict": True} | MARK],
    },
}
WIRES = {"/chat/completions": "openai", "/responses": "responses", "/messages": "anthropic"}
PROFILES_OWN = {"model", "stream", "max_tokens", "max_output_tokens", "store", "include"}
BARE = {"arms": {"bare": "bare"}}


def agent(route, fields=None, **options):
    files = {"agent.py": AGENT, "request.json": json.dumps([route, REQUESTS[route] | (fields or {})])}
    return {"kind": "command", "command": ["python3", "-S", "$home/agent.py"], "files": files, **options}


@pytest.mark.parametrize("route", REQUESTS)
def test_a_request_is_passed_through_less_what_the_profile_decides(tmp_path, route):
    greedy = {"model": "dearest", "max_tokens": 10**6, "max_output_tokens": 10**6, "store": True}
    greedy |= {"service_tier": "priority", "truncation": "auto", "mcp_servers": [{}]}
    greedy |= {"context_management": {"edits": [{"type": "compact"}]}}
    greedy["tools"] = [*REQUESTS[route]["tools"], {"type": "web_search"}]
    moves = script([call("look", "one")], [call("look", "two")])
    deposit, requests = served(tmp_path, agent(route, greedy), moves, WIRES[route], **BARE)

    prompt = json.dumps(logged(deposit, "message", origin="prompt")[0]["content"])[1:-1]
    body = requests[0].body
    assert {name: body[name] for name in body.keys() - PROFILES_OWN} == json.loads(
        json.dumps(REQUESTS[route]).replace("PROMPT", prompt)
    )
    assert '"properties": {"why"' in json.dumps(body["tools"]), "in the agent's order"
    cap = body.get("max_tokens") or body["max_output_tokens"]
    assert (body["model"], cap, body.get("store", False)) == ("stand-in", 500, False)
    assert requests[0].headers.get("anthropic-beta") == ("its-own" if route == "/messages" else None)
    assert "x-private" not in requests[0].headers
    assert [each["error"] for each in logged(deposit, "tool")] == [route == "/messages"] * 2

    first, *later = (each["envelope"] for each in logged(deposit, "request"))
    assert first["fields"].items() < REQUESTS[route].items()
    assert all(each.keys() <= {"wire", "messages"} and len(each.get("messages", ())) <= 1 for each in later)


@pytest.mark.parametrize("route", REQUESTS)
def test_a_channels_tools_and_notices_arrive_in_a_request_that_is_passed_through(tmp_path, route):
    asset = load(freeze(tmp_path, "loop"))[0].instance("push", 1).gold["vars"]["file"]
    name, wire = "n__look" if route == "/responses" else "look", WIRES[route].replace("anthropic", "binding")
    fields = {"messages": REQUESTS[route]["messages"][2:]} if wire == "binding" else {}
    moves = script(
        [call("memory_search", "kept", query="retry")], [call(name, "own", path=asset)], says("Done.")
    )
    deposit, requests = served(tmp_path, agent(route, fields), moves, wire)
    last = requests[-1]
    assert [m.call_id for m in last.messages if m.role == "tool"] == ["kept", "own"]
    assert "<project-notes>" in last.messages[-1].content and "memory_read" in [
        tool.name for tool in last.tools
    ]
    assert not any(each["remove"] for each in logged(deposit, "edit", action="rewrite"))
    assert wire != "binding" or [len(m.reasoning) for m in last.messages if m.calls] == [1, 1]


def test_the_profile_overrules_the_agent(tmp_path):
    model = {
        "temperature": 1,
        "reasoning_effort": "low",
        "max_output": 2000,
        "headers": {"anthropic-beta": "ours"},
    }
    fields = {"temperature": 0, "thinking": {"type": "enabled", "budget_tokens": 9000}}
    fields |= {"output_config": {"effort": "max", "format": {"type": "json_schema", "schema": SCHEMA}}}
    fields |= {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    _, (request,) = served(tmp_path, agent("/messages", fields), script(), "anthropic", model, **BARE)
    assert (request.body["temperature"], request.body["thinking"]["budget_tokens"]) == (1, 1999)
    assert request.body["output_config"] == fields["output_config"] | {"effort": "low"}
    assert request.body["cache_control"] == {"type": "ephemeral"}
    assert request.headers["anthropic-beta"] == "ours,its-own"


def test_a_profile_can_turn_caching_off(tmp_path):
    _, (request,) = served(
        tmp_path, agent("/messages"), script(), "anthropic", {"prompt_cache": False}, **BARE
    )
    assert "cache_control" not in json.dumps(request.body)


@pytest.mark.parametrize(
    ("route", "wire", "options", "fields"),
    [
        ("/responses", "anthropic", {}, {}),
        ("/messages", "responses", {}, {}),
        ("/messages", "anthropic", {"pass_through": False}, {}),
        ("/chat/completions", "openai", {}, {"format": 1}),
    ],
)
def test_otherwise_it_is_rebuilt(tmp_path, route, wire, options, fields):
    name = "n__look" if route == "/responses" else "look"
    deposit, requests = served(tmp_path, agent(route, **options), script([call(name)]), wire, **BARE | fields)
    assert not requests[-1].body.keys() & {
        "temperature",
        "reasoning",
        "thinking",
        "metadata",
        "prompt_cache_key",
    }
    assert not any(message.reasoning for message in requests[-1].messages)
    assert requests[-1].messages[-1].content == "Done" and requests[-1].messages[-2].calls[0].name == name
    assert not any("envelope" in each for each in logged(deposit, "request"))
    assert not any(each["remove"] for each in logged(deposit, "edit", action="rewrite"))
