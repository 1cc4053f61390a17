"""The gateway, as OpenAI's own SDK and plainer clients use it."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import openai
import pydantic
import pytest

from harness.models.gateway import Asked, LoopbackGateway, Refusal
from harness.session.messages import Call, Message
from tests.support.servers import says, serve

HELLO = [{"role": "user", "content": "Hello"}]
TOOL = {"type": "function", "function": {"name": "keep", "parameters": {"type": "object"}}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


class Served:
    def __init__(self):
        self.asked, self.reply = [], says("Hi")
        self.gateway = LoopbackGateway(self.answer)
        self.sdk = openai.OpenAI(base_url=self.gateway.base_url, api_key=self.gateway.key, timeout=20)

    def answer(self, asked):
        self.asked.append(asked)
        if isinstance(self.reply, Exception):
            raise self.reply
        if asked.embedding:
            return replace(self.reply, vectors=[[len(each.content), 0.5] for each in asked.messages])
        return self.reply

    def chat(self, **fields):
        return self.sdk.chat.completions.create(**{"model": "any", "messages": HELLO} | fields)


@pytest.fixture
def served():
    served = Served()
    with served.gateway, served.sdk:
        yield served


def test_only_messages_tools_and_settings_are_read(served):
    parts = [{"type": "text", "text": "One."}, {"type": "text", "text": "Two."}]
    served.reply = says("Hi", reasoning=({"reasoning_content": "Hm"},))
    reply = served.chat(messages=[{"role": "developer", "content": parts}], temperature=2, max_tokens=9, n=1)
    assert served.asked == [Asked([Message("system", "One.\nTwo.")], [], {})]
    assert (reply.choices[0].message.content, reply.model, reply.usage.total_tokens) == ("Hi", "worker", 15)
    assert "Hm" not in reply.to_json()
    assert [model.id for model in served.sdk.models.list()] == ["worker"]


def test_parse(served):
    class Facts(pydantic.BaseModel):
        why: str
        facts: list[str]

    served.reply = says('{"why": "so", "facts": ["a"]}')
    reply = served.sdk.chat.completions.parse(model="any", messages=HELLO, response_format=Facts)
    assert reply.choices[0].message.parsed == Facts(why="so", facts=["a"])
    schema = served.asked[0].settings["response_format"]["json_schema"]["schema"]
    assert list(schema["properties"]) == ["why", "facts"]


def test_a_streamed_tool_call(served):
    served.reply = says("", Call("a", "keep", '{"x": 1}'), Call("b", "keep", "{}"))
    settings = {"tool_choice": "required", "parallel_tool_calls": True}
    with served.sdk.chat.completions.stream(model="any", messages=HELLO, tools=[TOOL], **settings) as stream:
        calls = stream.get_final_completion().choices[0].message.tool_calls
    assert [(call.id, call.function.arguments) for call in calls] == [("a", '{"x": 1}'), ("b", "{}")]
    assert served.asked[0].settings == settings


def test_a_chunk_has_no_choice_only_if_usage_was_asked_for(served):
    assert "".join(chunk.choices[0].delta.content or "" for chunk in served.chat(stream=True)) == "Hi"
    *_, last = served.chat(stream=True, stream_options={"include_usage": True})
    assert (last.choices, last.usage.total_tokens) == ([], 15)


@pytest.mark.parametrize("fields", [{}, {"encoding_format": "float"}])
def test_embeddings(served, fields):
    many = served.sdk.embeddings.create(model="any", input=["a", "bcd"], dimensions=2, **fields)
    assert [(each.index, each.embedding) for each in many.data] == [(0, [1, 0.5]), (1, [3, 0.5])]
    assert served.asked == [
        Asked([Message("user", "a"), Message("user", "bcd")], [], {"dimensions": 2}, True)
    ]
    assert served.sdk.embeddings.create(model="any", input="ab", **fields).data[0].embedding == [2, 0.5]


@pytest.mark.parametrize(
    ("route", "body", "words"),
    [
        ("/embeddings", {"input": [1, 2]}, "not token ids"),
        ("/embeddings", {"input": [[1, 2]]}, "not token ids"),
        ("/embeddings", {"input": []}, "one or more texts"),
        ("/embeddings", {"input": [IMAGE]}, "one or more texts"),
        ("/embeddings", {"input": "a", "dimensions": 0}, "dimensions must be"),
        ("/embeddings", {"input": "a", "encoding_format": "int8"}, "float or base64"),
        ("/chat/completions", {}, "with messages"),
        ("/chat/completions", {"messages": [{"role": "user", "content": [IMAGE]}]}, "type image_url"),
        ("/chat/completions", {"messages": HELLO, "n": 2}, "one reply for each request"),
        ("/chat/completions", {"messages": HELLO, "functions": [TOOL["function"]]}, "only functions"),
        ("/chat/completions", {"messages": HELLO, "tool_choice": "any"}, "tool_choice must be"),
        ("/chat/completions", {"messages": HELLO, "response_format": "json"}, "response_format must be"),
        ("/assistants", {"input": "Hello"}, "not /v1/assistants"),
        ("/responses", {"input": "Hello", "previous_response_id": "resp_0"}, "stores nothing"),
        ("/responses", {"input": "Hello", "tools": [{"type": "web_search"}]}, "only functions"),
        ("/responses", {"input": [{"role": "user", "content": [{"type": "input_image"}]}]}, "input_image"),
        ("/messages", {"messages": [{"role": "user", "content": [{"type": "image"}]}]}, "type image"),
        ("/messages", {"messages": HELLO, "tools": [{"type": "web_search_20250305"}]}, "only functions"),
    ],
)
def test_what_cannot_be_served_is_refused_and_remembered(served, route, body, words):
    with pytest.raises(openai.APIStatusError, match=words):
        served.sdk.post(route, body=body, cast_to=object)
    assert served.asked == []
    served.chat()
    with pytest.raises(openai.BadRequestError):
        served.sdk.embeddings.create(model="any", input="a", dimensions=-1)
    assert words in served.gateway.trouble


def test_a_wrong_key_a_get_and_the_answers_own_refusal_are_no_trouble(served):
    with pytest.raises(openai.AuthenticationError):
        served.sdk.with_options(api_key="other").embeddings.create(model="any", input=[1])
    with pytest.raises(openai.NotFoundError):
        served.sdk.files.list()
    served.reply = Refusal("The cap is reached.", 429)
    with pytest.raises(openai.RateLimitError, match="The cap is reached"):
        served.chat()
    assert (len(served.asked), served.gateway.trouble) == (1, ""), "and the SDK does not retry"


def test_an_answer_that_raises_is_not_retried(served):
    served.reply = OSError("disk full")
    with pytest.raises(openai.InternalServerError, match="disk full"):
        served.chat()
    assert len(served.asked) == 1 and "disk full" in served.gateway.trouble


def test_a_client_that_keeps_connections_and_sends_chunks(served):
    body = json.dumps({"messages": HELLO}).encode()
    with httpx.Client(headers={"authorization": f"Bearer {served.gateway.key}"}) as client:
        for _ in range(3):
            response = client.post(
                f"{served.gateway.base_url}/chat/completions", content=iter([body[:9], body[9:]])
            )
            assert response.json()["choices"][0]["message"]["content"] == "Hi"


def test_requests_are_answered_side_by_side_and_not_after_the_end():
    together = threading.Barrier(8, timeout=20)
    with LoopbackGateway(lambda _: says(str(together.wait()))) as gateway, ThreadPoolExecutor(8) as pool:
        sdk = openai.OpenAI(base_url=gateway.base_url, api_key=gateway.key, max_retries=0)
        replies = pool.map(lambda _: sdk.chat.completions.create(model="any", messages=HELLO), range(8))
        assert len({reply.choices[0].message.content for reply in replies}) == 8
    with sdk, pytest.raises(openai.APIConnectionError):
        sdk.models.list()


def test_a_proxy_in_the_environment_is_passed_by(monkeypatch):
    with serve(None) as proxy:
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "example.test")
        served = Served()
        with served.gateway, served.sdk:
            assert served.chat().choices[0].message.content == "Hi"
    assert (proxy.connections, os.environ["NO_PROXY"]) == ([], "example.test,127.0.0.1")
