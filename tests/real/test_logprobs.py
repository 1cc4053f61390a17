"""The logprobs scorer against llama.cpp's server. The model is too small for its ranking to be asserted."""

import math
import os

import httpx
import pytest

from harness.memory.relevance.canaries import NOTES, STATES
from harness.memory.relevance.questions import questions
from harness.protocol.parts import build
from tests.support import llama

pytestmark = pytest.mark.real


@pytest.fixture
def url(monkeypatch):
    try:
        llama.prepare()
    except llama.Missing as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))
    with llama.serve(context=512) as url:
        monkeypatch.setenv("HARNESS_SCORER_URL", url)
        monkeypatch.delenv("HARNESS_SCORER_KEY", raising=False)
        yield url


def test_an_index_is_scored_from_real_log_probabilities(url):
    scorer = build("scorer", {"kind": "logprobs", "model": llama.NAME, "top": 20})
    state, asked = STATES["backups"], questions(NOTES)
    scoring = scorer.ask(state, asked, 120)
    assert scoring.scores.keys() == NOTES.keys() and scoring.tokens > 200, scoring
    assert all(0.01 < p < 0.99 for p in scoring.scores.values()) and len(set(scoring.scores.values())) > 1

    # The server's own endpoint reports the same distribution in another shape.
    prompt = scorer.say("prompt", state=state, **vars(asked["fonts"]))
    request = {"prompt": prompt, "n_predict": 1, "n_probs": 20, "temperature": 0}
    reply = httpx.post(
        url.removesuffix("v1") + "completion", json=request, timeout=120, trust_env=False
    ).json()
    top = {
        each["token"]: math.exp(each["logprob"])
        for each in reply["completion_probabilities"][0]["top_logprobs"]
    }
    assert {" Yes", " yes", " No", " no"} <= top.keys()
    yes, no = max(top[" Yes"], top[" yes"]), max(top[" No"], top[" no"])
    assert scoring.scores["fonts"] == pytest.approx(yes / (yes + no), abs=0.05)
