"""The Ollama preset against a real Ollama, with a real model."""

import json
import os
from contextlib import closing

import httpx
import pytest

import harness
import verifier
from harness.models import connect, connect_embedder, probe
from harness.models.endpoints import embedder_endpoint, endpoint
from harness.protocol.worker import Profile
from harness.runner.replay import replay
from harness.session.messages import Message
from harness.session.model import Fault
from local_models import SetupError
from tests.support import ollama
from tests.support.studies import frozen_protocol

pytestmark = pytest.mark.real
NAME = "smollm2-135m-q8"
MODEL = {"provider": "ollama", "name": NAME, "max_output": 24, "temperature": 0.0}
SHORT = {"extra_body": {"options": {"num_ctx": 256}}}


@pytest.fixture(scope="module")
def url():
    try:
        ollama.prepare(NAME)
    except SetupError as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))
    with ollama.serve(NAME) as url:
        yield url


def ask(url, messages, tools=(), **settings):
    profile = Profile(**MODEL | settings)
    with closing(connect(profile, endpoint(profile, url))) as model:
        return model.complete(messages, tools)


def test_a_reply_keeps_to_a_requests_schema(url):
    schema = {"type": "object", "properties": {"bird": {"enum": ["wren", "heron"]}}, "required": ["bird"]}
    settings = {"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}}
    profile = Profile(**MODEL)
    with closing(connect(profile, endpoint(profile, url))) as model:
        reply = model.complete_with([Message("user", "Name a bird.")], (), settings)
    assert json.loads(reply.message.content)["bird"] in ("wren", "heron")


def test_embeddings(url):
    profile = Profile(provider="ollama", name=NAME)
    with closing(connect_embedder(profile, embedder_endpoint(profile, url))) as model:
        reply = model.complete_with(
            [Message("user", "A wren."), Message("user", "Tides.")], (), {"dimensions": 8}
        )
    assert list(map(len, reply.vectors)) == [8, 8] and reply.usage.input > 0


def lookup(folder, services, **settings):
    corpus = {"seed": "ollama", "services": services, "decisions": 1, "rules": 0, "notes": 0, "background": 0}
    return frozen_protocol(
        folder,
        workload={"kind": "lookup", "corpus": corpus},
        worker={"model": MODEL | settings},
        arms={"bare": "bare", "flat": [{"kind": "flat_file", "delivery": "inline"}]},
        repetitions=2,
        claims={},
        families={},
    )


@pytest.mark.parametrize("wire", ["ollama", "chat", "responses", "messages"])
def test_the_probe_passes_on_every_wire_that_ollama_speaks(url, wire):
    assert (
        probe.probe(
            lambda messages, tools: ask(url, messages, tools, wire=wire, max_output=64), "", tools=True
        )
        is None
    )


def test_a_prompt_that_ollama_would_cut_is_an_overflow(url):
    text = "word " * 600
    body = {"model": NAME, "messages": [{"role": "user", "content": text}], "stream": False}
    body["options"] = {"num_ctx": 256, "num_predict": 1}
    unguarded = httpx.post(f"{url}/api/chat", json=body, trust_env=False, timeout=120)
    assert (unguarded.status_code, unguarded.json()["prompt_eval_count"]) == (200, 256)
    with pytest.raises(Fault) as caught:
        ask(url, [Message("user", text)], **SHORT)
    assert (caught.value.kind, caught.value.billable) == ("overflow", False)


def test_a_study_that_would_not_fit_is_refused_before_it_begins(url, tmp_path):
    with pytest.raises(harness.Refused, match=r"would not fit: arm flat .* is served with 4,096"):
        harness.run(lookup(tmp_path, services=400), tmp_path / "deposit", base_url=url)
    assert not (tmp_path / "deposit").exists()


def test_a_prompt_that_the_estimate_lets_through_stops_the_run_and_is_not_graded(url, tmp_path):
    """These notes take more tokens than their length suggests."""
    with pytest.raises(harness.Refused, match="needs more than the 256 tokens of context"):
        harness.run(lookup(tmp_path, services=12, **SHORT), tmp_path / "deposit", base_url=url)
    assert not list((tmp_path / "deposit").glob("data/cells/flat-*"))


def test_a_study_that_fits_verifies_replays_and_names_its_weights(url, tmp_path):
    deposit = harness.run(lookup(tmp_path, services=3), tmp_path / "deposit", base_url=url, report=False)
    assert verifier.verify(deposit.root)["problems"] == []
    assert [cell.difference for cell in replay(deposit)] == [None] * 4
    served = deposit.launches.runs[0]["servers"][0]["ollama"]
    assert served["context"] == 4096 and len(served["weights"]) == 64


def test_a_model_that_is_not_there_is_named(url, tmp_path):
    with pytest.raises(harness.Refused, match="Ollama has no model absent"):
        harness.run(lookup(tmp_path, services=3, name="absent"), tmp_path / "deposit", base_url=url)
