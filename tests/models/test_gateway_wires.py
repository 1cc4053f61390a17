"""The gateway's Responses and Messages wires, as the official SDKs use them."""

import anthropic
import httpx
import openai
import pydantic
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.models.asked import OVERFLOW
from harness.models.gateway import Asked, LoopbackGateway, Refusal
from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Usage
from tests.support.servers import says

HELLO = [{"role": "user", "content": "Hello"}]
SCHEMA = {"type": "object", "properties": {"x": {"type": "integer"}}}
CALL = Call("a", "keep", '{"x": 1}')
USAGE = Usage(input=10, cached=20, cache_write=30, output=5, reasoning=2)


class Clients:
    def __init__(self):
        self.asked, self.reply = [], says("Hi")
        self.gateway = LoopbackGateway(lambda asked: self.asked.append(asked) or self.reply)
        url, key = self.gateway.base_url, self.gateway.key
        self.openai = openai.OpenAI(base_url=url, api_key=key, timeout=20)
        self.anthropic = anthropic.Anthropic(base_url=url.removesuffix("/v1"), api_key=key, timeout=20)

    def respond(self, stream=False, **fields):
        fields = {"model": "any", "input": "Hello"} | fields
        if not stream:
            return self.openai.responses.create(**fields)
        with self.openai.responses.stream(**fields) as events:
            *_, last = events
            return last.response

    def message(self, stream=False, **fields):
        fields = {"model": "any", "max_tokens": 9, "messages": HELLO} | fields
        if not stream:
            return self.anthropic.messages.create(**fields)
        with self.anthropic.messages.stream(**fields) as events:
            return events.get_final_message()


@pytest.fixture
def clients():
    clients = Clients()
    with clients.gateway, clients.openai, clients.anthropic:
        yield clients


@pytest.mark.parametrize("stream", [False, True])
def test_a_turn_of_responses(clients, stream):
    thought = {"type": "reasoning", "id": "rs_0", "summary": [], "encrypted_content": "sealed"}
    foreign = {"type": "thinking", "thinking": "Hm", "signature": "s"}
    clients.reply = says(
        "Hi", CALL, Call("b", "notes__keep", "{}"), usage=USAGE, reasoning=(thought, foreign)
    )
    tool = {"type": "function", "name": "keep", "parameters": SCHEMA, "strict": False}
    tools = [tool, {"type": "namespace", "name": "notes", "description": "Notes.", "tools": [tool]}]
    response = clients.respond(stream, instructions="Be brief.", tools=tools, tool_choice="required")
    openai.types.responses.Response.model_validate(response.to_dict(warnings=False))
    assert (response.output_text, response.status, response.model) == ("Hi", "completed", "worker")
    assert [item.type for item in response.output] == [
        "reasoning",
        "message",
        "function_call",
        "function_call",
    ]
    assert [(item.namespace, item.name) for item in response.output[2:]] == [
        (None, "keep"),
        ("notes", "keep"),
    ]
    usage = response.usage
    assert (usage.input_tokens, usage.input_tokens_details.cached_tokens, usage.total_tokens) == (60, 20, 65)

    results = [{"type": "function_call_output", "call_id": id, "output": "Kept."} for id in "ab"]
    clients.respond(input=[*HELLO, *(item.to_dict(warnings=False) for item in response.output), *results])
    offered = [ToolSchema("keep", "", SCHEMA), ToolSchema("notes__keep", "", SCHEMA)]
    opening = [Message("system", "Be brief."), Message("user", "Hello")]
    assert clients.asked[0] == Asked(opening, offered, {"tool_choice": "required"})
    assert clients.asked[1].messages[1:] == [
        Message("assistant", "Hi", clients.reply.message.calls),
        *(Message("tool", "Kept.", call_id=id) for id in "ab"),
    ]


@pytest.mark.parametrize("stream", [False, True])
def test_a_turn_of_messages(clients, stream):
    thought = {"type": "thinking", "thinking": "Hm", "signature": "signed"}
    clients.reply = says("Hi", CALL, usage=USAGE, reasoning=(thought, {"reasoning_content": "Foreign"}))
    system = [{"type": "text", "text": "One."}, {"type": "text", "text": "Two."}]
    choice = {"type": "any", "disable_parallel_tool_use": True}
    reply = clients.message(
        stream, system=system, tools=[{"name": "keep", "input_schema": SCHEMA}], tool_choice=choice
    )
    anthropic.types.Message.model_validate(reply.to_dict(warnings=False))
    thinking, said, used = reply.content
    assert (thinking.signature, said.text, used.input, reply.stop_reason) == (
        "signed",
        "Hi",
        {"x": 1},
        "tool_use",
    )
    usage = reply.usage
    assert (usage.input_tokens, usage.cache_read_input_tokens, usage.output_tokens) == (10, 20, 5)

    result = {"type": "tool_result", "tool_use_id": "a", "content": system, "is_error": True}
    turns = [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
    assert clients.message(messages=[*HELLO, *turns, {"role": "system", "content": "Late."}]).id != reply.id
    assert clients.asked[0] == Asked(
        [Message("system", "One."), Message("system", "Two."), Message("user", "Hello")],
        [ToolSchema("keep", "", SCHEMA)],
        {"tool_choice": "required", "parallel_tool_calls": False},
    )
    assert clients.asked[1].messages[1:] == [
        Message("assistant", "Hi", (CALL,)),
        Message("tool", "One.\nTwo.", call_id="a", error=True),
        Message("user", "Late."),
    ]


def test_parse_on_both(clients):
    class Fact(pydantic.BaseModel):
        why: str

    clients.reply = says('{"why": "so"}')
    assert (
        clients.openai.responses.parse(model="any", input="Hello", text_format=Fact).output_parsed.why == "so"
    )
    parsed = clients.anthropic.messages.parse(model="any", max_tokens=9, messages=HELLO, output_format=Fact)
    assert parsed.parsed_output.why == "so"
    schemas = [asked.settings["response_format"]["json_schema"]["schema"] for asked in clients.asked]
    assert [list(schema["properties"]) for schema in schemas] == [["why"]] * 2


@pytest.mark.parametrize("stream", [False, True])
def test_a_reply_that_met_the_cap_and_has_no_usage(clients, stream):
    clients.reply = says("Half a", stop="length", usage=None)
    assert clients.respond(stream).incomplete_details.reason == "max_output_tokens"
    assert clients.message(stream).stop_reason == "max_tokens"


def test_refusals_are_in_each_wires_own_words_and_are_not_retried(clients):
    clients.reply = OVERFLOW
    with pytest.raises(openai.BadRequestError) as refused:
        clients.respond()
    assert refused.value.code == "context_length_exceeded"
    with pytest.raises(anthropic.BadRequestError) as refused:
        clients.message()
    error = {"type": "invalid_request_error", "message": "prompt is too long"}
    assert refused.value.body == {"type": "error", "error": error}
    clients.reply = Refusal("It broke.", 500)
    with pytest.raises(anthropic.InternalServerError, match="api_error"):
        clients.message()
    assert len(clients.asked) == 3
    with pytest.raises(anthropic.NotFoundError, match=r"serves only.*not_found_error"):
        clients.anthropic.messages.batches.create(requests=[])


def test_the_key_may_come_in_either_header(clients):
    url = f"{clients.gateway.base_url}/messages?beta=true"
    for name, form in (("x-api-key", "{}"), ("authorization", "Bearer {}")):
        right, wrong = (
            httpx.post(url, json={"messages": HELLO}, headers={name: form.format(key)})
            for key in (clients.gateway.key, "other")
        )
        assert (right.status_code, wrong.status_code) == (200, 401)
        assert wrong.json()["error"]["type"] == "authentication_error"


def test_counting_tokens_calls_no_model(clients):
    counted = clients.anthropic.messages.count_tokens(
        model="any", messages=[{"role": "user", "content": "x" * 400}]
    )
    assert (counted.input_tokens, clients.asked) == (100, [])


NAMES = [
    "type",
    "role",
    "content",
    "text",
    "tools",
    "name",
    "namespace",
    "format",
    "schema",
    "output",
    "function",
    "edits",
    "cache_control",
]
WORDS = [
    "user",
    "assistant",
    "system",
    "text",
    "tool_result",
    "tool_use",
    "message",
    "function_call",
    "namespace",
    "function",
    "json_schema",
]
VALUES = st.recursive(
    st.sampled_from([None, True, 1, "", *WORDS]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=5),
)
FIELDS = [
    "messages",
    "input",
    "system",
    "tools",
    "tool_choice",
    "text",
    "output_config",
    "context_management",
    "response_format",
]


@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from(FIELDS), VALUES))
def test_a_body_of_any_shape_is_answered_or_refused(clients, body):
    for route in ("/chat/completions", "/responses", "/messages"):
        try:
            clients.openai.post(route, body={"messages": HELLO, "input": HELLO} | body, cast_to=object)
        except openai.APIStatusError as error:
            assert error.status_code == 400, error
