"""The clients and a whole study against llama.cpp's server, with a real model."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from harness.models import connect, probe
from harness.models.endpoints import endpoint
from harness.protocol.worker import Profile
from harness.session.messages import Call, Message
from harness.session.model import Fault
from tests.support import llama
from tests.support.studies import frozen_protocol

pytestmark = pytest.mark.real
BIN = Path(sys.executable).parent
PROFILE = {
    "provider": "openai",
    "name": llama.NAME,
    "context_window": llama.CONTEXT,
    "max_output": 48,
    "temperature": 0.0,
}


@pytest.fixture(scope="module")
def installed():
    try:
        llama.prepare()
    except llama.Missing as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


@pytest.fixture(scope="module")
def url(installed):
    with llama.serve() as url:
        yield url


def ask(url, messages, tools=(), **settings):
    with closing(connect(Profile(**PROFILE | settings), endpoint(Profile(provider="openai"), url))) as model:
        return model.complete(messages, tools)


@pytest.mark.parametrize("stream", [False, True])
def test_the_model_calls_a_tool(url, stream):
    first, again = (ask(url, probe.MESSAGES, probe.TOOLS, stream=stream) for _ in range(2))
    assert probe.tool_warning(first) is None
    assert [call.parsed() for call in first.message.calls] == [{"path": "notes.txt"}]
    assert (first.stop, first.served) == ("tool_calls", llama.NAME)
    assert again.usage.cached > again.usage.input
    assert again.usage.input + again.usage.cached == first.usage.input + first.usage.cached


def test_the_probe_notices_that_the_stock_template_drops_tools(installed):
    with llama.serve(template=None) as url:
        reply = ask(url, probe.MESSAGES, probe.TOOLS)
    assert "chat template" in probe.tool_warning(reply)


@pytest.mark.parametrize("stream", [False, True])
def test_the_cap_holds_and_overflow_is_named(url, stream):
    reply = ask(url, [Message("user", "Tell a long story.")], max_output=5, stream=stream)
    assert (reply.stop, reply.usage.output) == ("length", 5)
    with pytest.raises(Fault) as caught:
        ask(url, [Message("user", "word " * llama.CONTEXT)], stream=stream)
    assert (caught.value.kind, caught.value.billable) == ("overflow", False)


def test_an_awkward_history_is_accepted(url):
    broken = ['{"path": "no', "", "null", '{"path": "\\ud800"}']
    calls = tuple(Call(f"c{at}", "read_file", text) for at, text in enumerate(broken))
    results = [Message("tool", "Error \0\udc80", call_id=call.id, error=True) for call in calls]
    notice, silence = Message("user", "Go on."), Message("assistant", "")
    history = [*probe.MESSAGES, Message("assistant", "", calls), *results, notice, notice, silence, notice]
    assert ask(url, history, probe.TOOLS, max_output=1).usage.output == 1


def test_output_that_the_server_cannot_parse_is_the_models_failure(url):
    """Token 180 is a byte that UTF-8 never uses. This server answers that with HTTP 500."""
    reply = ask(url, probe.MESSAGES, max_output=4, extra_body={"logit_bias": [[180, 100]]})
    assert "\ufffd" in repr(reply.message)


def test_a_smoke_run_verifies_and_holds_a_call_that_the_model_made(url, tmp_path):
    profile, deposit = tmp_path / "smollm2.yaml", tmp_path / "deposit"
    profile.write_text(json.dumps(PROFILE))
    run = [
        "run",
        frozen_protocol(tmp_path, worker={"limits": {"turns": 3}}),
        "--smoke",
        "--model",
        profile,
        "--base-url",
        url,
        "--out",
        deposit,
        "--no-report",
    ]
    for command in ([BIN / "harness", *run], [BIN / "verify", deposit]):
        done = subprocess.run(command, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stdout + done.stderr

    assert not json.loads((deposit / "data/identity.json").read_bytes())["rehearsal"]
    logs = sorted(deposit.glob("data/cells/*/events.jsonl"))
    events = [json.loads(line) for log in logs for line in log.read_bytes().splitlines()]
    assert llama.NAME in {event["served"] for event in events if event["type"] == "usage"}
    messages = [event for event in events if event["type"] == "message"]
    made = {
        call["id"]
        for message in messages
        if message["origin"] == "model"
        for call in message.get("calls", ())
    }
    results = [message for message in messages if message.get("call_id") in made]
    assert any(result["content"] and not result.get("error") for result in results), results
