"""Servers that are down, set up wrongly or particular: none of that may use up a cell."""

import pytest

from harness.runner import budget
from harness.session.model import Usage
from tests.runner.rig import LOOKUP, ONE_ARM, Rig, always, calling, reference, script
from tests.support.servers import Raw, answer_probe, error, overflow, raw, says, serve

BAD_GATEWAY = Raw(502, {}, b"<h1>Bad Gateway</h1>")


@pytest.fixture
def waits(monkeypatch):
    """Each wait takes no time, and is listed here."""
    passed, real = [], budget.Budget.wait

    def wait(self, seconds, why=""):
        passed.extend([seconds] if seconds else [])
        real(self, 0, why)

    monkeypatch.setattr(budget.Budget, "wait", wait)
    return passed


def goes_down(server, after):
    def handler(messages, tools):
        if len(server.requests) == after:
            server.outage = BAD_GATEWAY
        return says("done")

    return handler


def test_an_outage_that_lasts_stops_the_run_and_uses_no_attempt(rig, waits):
    rig.freeze({"retries": 2}, **ONE_ARM | LOOKUP | {"repetitions": 30}, attempts=1)
    with serve(None, rig.wire) as server:
        server.handler = goes_down(server, after=5)
        rig.stopped(server, "is down, and the run has waited.*HTTP 502", jobs=8)
        server.outage = None
        deposit = rig.finish(server, jobs=8)
    assert set(rig.states) == {"completed", "stopped"}
    assert deposit.results["flow"]["push"]["graded"] == 30
    assert sum(waits) >= 600 and sum("The run waits" in note for note in rig.notes) == 1


def test_a_cell_outlasts_a_shorter_outage_and_replays(chat, monkeypatch):
    def wait(self, seconds, why=""):
        waited.append(seconds)
        if sum(waited) > 100:
            server.outage = None

    waited = []
    monkeypatch.setattr(budget.AttemptBudget, "wait", wait)
    with serve(None) as server:
        server.handler = goes_down(server, after=1)
        deposit = chat.freeze(**ONE_ARM | LOOKUP | {"repetitions": 2}, attempts=1).finish(server)
    assert chat.states == ["completed"] * 2 and waited == [10, 20, 40, 80]
    assert [ping["kind"] for ping in chat.events("ping")] == ["transient"] * 4 + [None]
    assert deposit.results["summaries"]["push"]["tokens"]["max"] == 15


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        (
            error("openai", 400, "Function tools are not supported here. Please use /v1/responses instead."),
            "`wire: responses`",
        ),
        (error("openai", 400, "`temperature` is deprecated for this model."), "`temperature: null`"),
        (
            error("openai", 400, "thinking.type.enabled is not supported for this model."),
            "set reasoning_effort",
        ),
        (error("openai", 400, "Something new."), "Check the profile's wire and settings"),
        (raw(400, [{"error": {"code": 400, "message": "Please pass a valid API key"}}]), "check the key"),
        (raw(404, {"detail": "Not Found"}), "the profile's wire"),
        (Raw(200, {}, b"<html>A sign-in page</html>"), "the base URL"),
    ],
)
@pytest.mark.parametrize("workload", [{}, LOOKUP], ids=["tools", "no tools"])
def test_a_wrong_key_setting_or_wire_stops_at_the_probe(chat, workload, refusal, advice):
    chat.freeze(**ONE_ARM | workload | {"arms": {"bare": "bare"}})
    with serve(script()) as server:
        server.outage = refusal
        chat.stopped(server, advice)
        assert chat.states == []
        server.outage = None
        chat.finish(server)


def test_what_is_refused_only_in_a_history_stops_at_the_probe(chat):
    def handler(messages, tools):
        return (
            error("openai", 400, "No signature.")
            if messages[-1].content.endswith("done.")
            else calling("read_file")
        )

    with serve(handler, probes=False) as server:
        chat.freeze(**ONE_ARM).stopped(server, "a test request to openai/paid failed.*No signature")
    assert chat.states == []


def test_a_resumed_run_is_probed_again(chat):
    with serve(always(says("done"))) as server:
        chat.freeze(**ONE_ARM | LOOKUP | {"repetitions": 3}).stopped(server, "--max-tokens", max_tokens=7000)
        server.outage, launched = error("openai", 400, "Another server."), chat.states
        chat.stopped(server, "a test request")
    assert chat.states == launched


def test_a_template_that_demands_strict_alternation_gets_every_notice(chat):
    def handler(messages, tools):
        roles = [m.role for m in messages if m.role in ("user", "assistant") and not m.calls]
        if any(role != ("user", "assistant")[at % 2] for at, role in enumerate(roles)):
            return error("openai", 400, "Conversation roles must alternate user/assistant/user/assistant/...")
        return (answer_probe if len(tools) == 1 else reference)(messages, tools)

    with serve(handler, probes=False) as server:
        chat.freeze(repetitions=2).finish(server)
    assert set(chat.states) <= {"completed", "gave_up"} and not chat.events("fault")
    assert any(
        "<project-notes>" in m.content
        for request in server.requests
        for m in request.messages
        if m.role == "tool"
    )
    assert all(event["response"]["strict_roles"] for event in chat.events("usage"))


@pytest.mark.parametrize(("format", "apart"), [(1, True), (2, False)])
def test_format_1_sends_user_messages_apart_to_a_server_that_takes_them(chat, format, apart):
    with serve(reference) as server:
        chat.freeze(format=format, repetitions=1).finish(server)
    roles = [" ".join(message.role for message in request.messages) for request in server.requests]
    assert any("user user" in each for each in roles) == apart


def test_each_call_has_its_response_id_and_each_run_its_host(rig):
    with serve(always(says("done")), rig.wire) as server:
        deposit = rig.freeze(**ONE_ARM | LOOKUP).finish(server)
    assert rig.events("usage")[0]["response"]["id"] in ("chatcmpl-0", "resp_0", "msg_0")
    ((recorded,),) = (run["servers"] for run in deposit.launches.runs)
    assert (recorded["host"], recorded["loopback"], recorded["arms"]) == ("127.0.0.1", True, ["push"])


@pytest.fixture
def ollama(tmp_path):
    with serve(script(), "ollama") as server:
        yield Rig(tmp_path, "ollama"), server


def test_ollama_runs_a_study_that_fits_and_its_context_is_recorded(ollama):
    rig, server = ollama
    deposit = rig.freeze(**ONE_ARM).finish(server)
    assert deposit.launches.runs[0]["servers"][0]["ollama"] == {
        "version": "0.24.0",
        "context": 4096,
        "weights": "ab" * 32,
    }
    sent = server.requests[1].body["messages"]
    call = next(message for message in sent if "tool_calls" in message)["tool_calls"][0]["function"]
    assert type(call["arguments"]) is dict and call["name"] in [message.get("tool_name") for message in sent]


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("context", 900, "would not fit: arm push .* served with 900; start Ollama with a larger"),
        ("version", "0.9.6", "cuts long prompts"),
        ("version", "", "does not answer as Ollama does"),
        ("name", "another", "has no model paid"),
    ],
)
def test_what_is_refused_before_ollama_is_asked_for_a_reply(ollama, setting, value, message):
    rig, server = ollama
    setattr(server.format, setting, value)
    rig.freeze(**ONE_ARM).stopped(server, message)
    assert not (server.probes or server.requests or rig.out.exists())


@pytest.mark.parametrize(
    "outcome", [overflow("openai"), says("Half a", stop="length", usage=Usage(4090, 0, 0, 6))]
)
def test_running_out_of_a_short_context_is_not_the_workers_failure(ollama, outcome):
    rig, server = ollama
    server.handler = always(outcome)
    rig.freeze(**ONE_ARM).stopped(server, "more than the 4,096 tokens of context")
    assert rig.states == ["stopped"]
