"""A request's own settings on each wire. tests/models/test_sdk_types.py holds them to the vendors' types."""

import pydantic
import pytest
from anthropic import transform_schema

from harness.models import probe
from harness.models.ollama import ShortContext
from harness.protocol.worker import Profile
from harness.session.messages import Message, ToolSchema

SCHEMA = {"type": "object", "properties": {"why": {"type": "string"}}, "additionalProperties": False}
TYPED = {"response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA}}}
ANY_JSON = {"response_format": {"type": "json_object"}}
TEXT = {"response_format": {"type": "text"}}
NAMED = {"tool_choice": {"type": "function", "function": {"name": "read_file"}}}
ONE_CALL = {"parallel_tool_calls": False}
MESSAGES = Message("system", "Be brief."), Message("user", "Hello")
TOOLS = *probe.TOOLS, ToolSchema("other", "Another.", {"type": "object"})


def ask(client, settings, tools=TOOLS):
    """What was sent, and the settings that the reply says were not enforced."""
    client.reply()
    reply = client.model.complete_with(MESSAGES, tools, settings)
    return client.sent.body, reply.response.get("unenforced")


@pytest.mark.parametrize(
    ("wire", "settings", "fields"),
    [
        ("openai", TYPED | NAMED | ONE_CALL, TYPED | NAMED | ONE_CALL),
        ("responses", ANY_JSON | ONE_CALL, {"text": {"format": {"type": "json_object"}}} | ONE_CALL),
        ("responses", NAMED, {"tool_choice": {"type": "function", "name": "read_file"}}),
        (
            "responses",
            TYPED,
            {"text": {"format": {"type": "json_schema", "name": "a", "schema": SCHEMA, "strict": False}}},
        ),
        ("anthropic", TYPED, {"output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}}),
        ("anthropic", NAMED, {"tool_choice": {"type": "tool", "name": "read_file"}}),
        ("anthropic", {"tool_choice": "required"}, {"tool_choice": {"type": "any"}}),
        ("anthropic", ONE_CALL, {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}),
        ("ollama", TYPED, {"format": SCHEMA}),
        ("ollama", ANY_JSON, {"format": "json"}),
    ],
)
def test_each_wire_has_its_own_words(link, wire, settings, fields):
    client = link(wire)
    plain, _ = ask(client, {})
    assert ask(client, settings) == (plain | fields, None)
    assert ask(client, {})[0] == plain, "they last for one request"


@pytest.mark.parametrize(
    ("wire", "extra_body", "field", "sent"),
    [
        ("openai", ANY_JSON, "response_format", {"type": "text"}),
        (
            "responses",
            {"text": {"verbosity": "low", "format": {"type": "json_object"}}},
            "text",
            {"verbosity": "low", "format": {"type": "text"}},
        ),
        ("anthropic", {"output_config": {"effort": "low", "format": {}}}, "output_config", {"effort": "low"}),
        ("anthropic", {"tool_choice": {"type": "tool", "name": "other"}}, "tool_choice", {"type": "auto"}),
        ("ollama", {"format": "json"}, "format", None),
    ],
)
def test_a_request_overrules_extra_body_and_keeps_the_rest(link, wire, extra_body, field, sent):
    body, _ = ask(link(wire, extra_body=extra_body), TEXT | {"tool_choice": "auto"})
    assert body.get(field) == sent


def test_no_tool_setting_goes_without_tools(link, wire):
    body, _ = ask(link(wire), {"tool_choice": "none"} | ONE_CALL, tools=())
    assert not body.keys() & {"tool_choice", "parallel_tool_calls"}


def test_anthropic_is_asked_for_any_json_in_words(link):
    body, unenforced = ask(link("anthropic"), ANY_JSON)
    first, second = (block["text"] for block in body["system"])
    assert (first, unenforced) == ("Be brief.", "response_format")
    assert "one JSON object" in second and "output_config" not in body


def test_anthropic_gets_the_schema_that_its_sdk_would_send(link):
    class Fact(pydantic.BaseModel):
        minimum: int = pydantic.Field(ge=1)
        code: str | None = pydantic.Field(pattern="^a", description="A code.")

    class Facts(pydantic.BaseModel):
        facts: list[Fact] = pydantic.Field(min_length=2)

    def undescribed(value):
        if isinstance(value, dict):
            return {name: undescribed(each) for name, each in value.items() if name != "description"}
        return list(map(undescribed, value)) if isinstance(value, list) else value

    form = {"type": "json_schema", "json_schema": {"schema": Facts.model_json_schema()}}
    sent = ask(link("anthropic"), {"response_format": form})[0]["output_config"]["format"]["schema"]
    assert undescribed(sent) == undescribed(transform_schema(Facts))
    assert sent["properties"]["facts"]["description"] == '{"minItems": 2}'


def test_ollama_is_offered_only_what_it_may_call(link):
    client = link("ollama")
    client.model = ShortContext(client.model, Profile(), 4096)
    body, unenforced = ask(client, NAMED | ONE_CALL)
    assert [tool["function"]["name"] for tool in body["tools"]] == ["read_file"]
    assert unenforced == "tool_choice parallel_tool_calls"
    body, unenforced = ask(client, {"tool_choice": "none"})
    assert ("tools" in body, unenforced) == (False, None)
