"""Each way that a try fails, and the kind of fault that it becomes."""

import itertools
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from harness.models import connect
from harness.models.endpoints import endpoint
from harness.protocol.worker import Profile
from harness.session.messages import Message
from harness.session.model import Fault
from tests.support import servers
from tests.support.servers import PROFILES, Raw, error, raw, says, stream

ASK = [Message("user", "Go")]


def nested(status, **fields):
    return raw(status, {"error": fields})


def vllm(message):
    return raw(400, {"object": "error", "message": message, "type": "BadRequestError", "code": 400})


def anthropic(status, kind, message="No.", **headers):
    return error("anthropic", status, message, kind, headers=headers)


def test_the_common_faults(link, wire, streamed):
    client = link(wire, stream=streamed)
    for answer, kind, billable in [
        (servers.rate_limit(wire), "rate_limit", False),
        (servers.quota(wire), "quota", False),
        (servers.bad_key(wire), "auth", False),
        (servers.overflow(wire), "overflow", False),
        (servers.server_error(wire), "transient", True),
        (error(wire, 400, "Bad field."), "rejected", False),
        (error(wire, 404, "No such model."), "auth", False),
        (error(wire, 408, "Slow."), "transient", True),
        (error(wire, 409, "Conflict."), "transient", False),
        (error(wire, 500, "No.", headers={"x-should-retry": "false"}), "rejected", True),
        (error(wire, 400, "No.", headers={"x-should-retry": "true"}), "transient", False),
        (Raw(413, {}, b"<h1>Too large</h1>"), "overflow", False),
        (Raw(502, {}, b"\xff\x1b[2J<html>"), "transient", True),
        (Raw(503, {}, b""), "rate_limit", False),
        (Raw(200, {}, b""), "transient", True),
        (Raw(200, {}, b"{}"), "transient", True),
        (Raw(200, {}, b'{"a":' * 100_000), "transient", True),
        (Raw(200, {"content-length": 99}, b'{"cho'), "transient", True),
        (Raw(None, {}, b""), "transient", True),
        (Raw(None, {}, b"\0\xff not HTTP\r\n\r\n"), "transient", True),
    ]:
        fault = client.fault(answer)
        assert (fault.kind, fault.billable) == (kind, billable), answer
        assert fault.detail.isprintable() and len(fault.detail) < 700
    assert client.reply().message.content == "Hi"


CHAT = {
    "overflow": [
        vllm("This model's maximum context length is 4096 tokens. However, you requested 5000 tokens."),
        vllm("max_tokens must be at least 1, got -12."),
        nested(400, message="The prompt is longer than the maximum model length of 4096.", code=400),
        nested(400, message="Too much.", type="exceed_context_size_error", n_prompt_tokens=9, n_ctx=8),
        raw(400, {"detail": "The prompt has 9000 tokens, but the model takes at most 8192"}),
        nested(200, code=400, message="Provider returned error", metadata={"raw": "prompt is too long"}),
    ],
    "quota": [
        nested(402, code=402, message="Pay."),
        nested(200, code=402, message="Pay."),
        nested(429, message="Request too large for m in organization o on tokens per min (TPM): Limit 9"),
    ],
    "rate_limit": [
        nested(429, message="Rate limit reached. Add a payment method under billing."),
        nested(200, code=429, message="Slow down."),
        stream({"error": {"code": "429", "message": "Slow down."}}),
    ],
    "transient": [
        nested(200, code=502, message="Upstream failed."),
        raw(200, {"error": "It broke."}),
        raw(200, {"choices": []}),
        raw(200, {"choices": [{"message": {"content": "Ha"}, "error": {"code": 504, "message": "Late."}}]}),
        raw(200, {"choices": [{"message": {"content": "Ha"}, "finish_reason": "error"}]}),
        stream({"choices": [{"delta": {"content": "Ha"}}]}, {"error": {"code": "server_error"}}, "[DONE]"),
    ],
    "auth": [
        nested(400, message="Use max_completion_tokens instead.", code="unsupported_parameter"),
        nested(400, message="gemma does not support tools"),
        nested(400, message="m is not a valid model ID", code=400),
    ],
    "rejected": [nested(403, code=403, message="Your input was flagged.")],
}
ANTHROPIC = {
    "overflow": [
        anthropic(
            400, "invalid_request_error", "input length and `max_tokens` exceed context limit: 9 + 9 > 9"
        ),
        anthropic(413, "request_too_large"),
    ],
    "quota": [
        anthropic(429, "rate_limit_error"),
        anthropic(402, "billing_error"),
        anthropic(400, "invalid_request_error", "You have reached your specified API usage limits."),
    ],
    "rate_limit": [
        anthropic(529, "overloaded_error"),
        Raw(429, {}, b"A gateway's own limit"),
        stream({"type": "ping"}, {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}),
    ],
    "auth": [anthropic(403, "permission_error")],
}


@pytest.mark.parametrize(("provider", "shapes"), [("openrouter", CHAT), ("anthropic", ANTHROPIC)])
def test_each_servers_own_shapes(link, provider, shapes):
    client = link(provider)
    for kind, answers in shapes.items():
        for answer in answers:
            fault = client.fault(answer)
            assert (fault.kind, fault.billable) == (kind, answer.status == 200), answer


def test_a_cap_spent_on_reasoning_is_a_truncated_reply_even_as_a_400(link):
    message = "Could not finish the message because max_tokens or model output limit was reached."
    reply = link("openai").reply(error("openai", 400, message))
    assert (reply.stop, reply.usage) == ("length", None)


def test_output_that_the_server_cannot_parse_is_a_malformed_call(link):
    client = link("openai")
    for answer in [
        nested(500, code=500, message="Failed to parse input at pos 22: prompt is too long"),
        stream({"error": {"code": 500, "message": "Failed to parse input at pos 22: {}"}}),
        raw(500, {"error": "error parsing tool call: raw='{}]'"}),
    ]:
        reply = client.reply(answer)
        (call,) = reply.message.calls
        assert call.id and call.parsed() is None and reply.usage is None


def test_retry_after(link):
    client, noon = link("openai"), "Sun, 06 Nov 1994 12:00:00 GMT"
    for headers, seconds in [
        ({}, None),
        ({"Retry-After": "86400"}, 86400),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "9", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "9", "retry-after-ms": "soon"}, 9),
        ({"retry-after": noon}, 0),
        ({"retry-after": "Sun, 06 Nov 1994 12:00:30 GMT", "date": noon}, 30),
        ({"retry-after": "Sunday, 06-Nov-94 12:00:30 GMT", "date": noon}, 30),
        ({"retry-after": "Sun Nov  6 12:00:30 1994", "date": noon}, 30),
        *(({"retry-after": odd}, None) for odd in ("-1", "nan", "inf", "soon", "6 Nov 99999999999 12:00")),
    ]:
        assert client.fault(raw(429, {}, headers)).retry_after == seconds, headers


def test_a_stream_that_breaks_off_is_no_reply(link, wire):
    client = link(wire, stream=True)
    events = client.server.format.write(says("Hello"), {"stream": True}).body.split(b"\n\n")
    fault = client.fault(Raw(200, {}, b"\n\n".join(events[:2])))
    assert (fault.kind, fault.billable) == ("transient", True)


def test_nobody_listening_is_unreachable(wire):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        profile = Profile(**PROFILES[wire])
        model = connect(profile, endpoint(profile, f"http://127.0.0.1:{held.getsockname()[1]}"))
        with pytest.raises(Fault) as caught:
            model.complete(ASK, ())
    assert (caught.value.kind, caught.value.billable) == ("unreachable", False)


def drip(first, each):
    yield first
    for _ in range(3000):
        time.sleep(0.01)
        yield each


@pytest.mark.parametrize(
    ("status", "first", "each"),
    [(200, b"", b" "), (None, b"HTTP/1.1 200 OK\r\nx: ", b"x"), (None, b"", b"")],
    ids=["body", "headers", "silence"],
)
def test_a_server_that_drips_meets_the_deadline(link, status, first, each):
    client = link("openai", timeout_seconds=0.2)
    with pytest.raises(Fault, match="timeout_seconds") as caught:
        client.reply(Raw(status, {}, drip(first, each)))
    assert (caught.value.kind, caught.value.billable) == ("transient", True)


def test_closing_ends_a_try_that_is_under_way(link):
    client, arrived, released = link("openai"), Event(), Event()

    def hold(messages, tools):
        arrived.set()
        released.wait(60)
        return says("Late")

    client.server.handler = hold
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(client.model.complete, ASK, ())
        arrived.wait(60)
        client.model.close()
        assert outcome.exception().billable
    released.set()


def test_an_endless_response_is_dropped_at_the_limit(link, wire):
    client = link(wire, max_output=1024)
    assert "2,097,152 bytes" in client.fault(Raw(200, {}, itertools.repeat(b"x" * 65536))).detail
    assert client.reply().message.content == "Hi"


@pytest.mark.parametrize(
    "words",
    [
        "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
        "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
        "Please reduce the length of the messages or completion.",
        "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
        "The number of tokens to keep from the initial prompt is greater than the context length.",
        "Prompt exceeds max length",
        "prompt too long; exceeded max context length by 12 tokens",
        "the input length exceeds the context length",
        "invalid params, context window exceeds limit",
        "Your request exceeded model token limit: 262144",
    ],
)
def test_each_servers_words_for_an_overflow(link, words):
    client = link("openai")
    for body in (
        {"error": {"message": words}},
        [{"error": {"code": 400, "message": words}}],
        {"error": words},
    ):
        assert client.fault(raw(400, body)).kind == "overflow"


def test_a_full_shared_cache_is_no_overflow(link):
    fault = link("openai").fault(error("openai", 500, "Context size has been exceeded.", "server_error"))
    assert fault.kind == "rate_limit"
