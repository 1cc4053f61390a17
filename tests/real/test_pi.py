"""The real Pi, under bubblewrap, through the gateway, against a loopback model."""

import json
import shutil
from pathlib import Path

import pytest

import harness
import verifier
from harness.agents.outside import pi
from harness.protocol.plan import texts_of
from harness.protocol.worker import Profile
from harness.rehearsal import Reference
from tests.support import npm, servers
from tests.support.agents import call, finish, freeze, logged, running, script, served
from tests.support.servers import says
from tests.support.studies import mean

pytestmark = pytest.mark.real
OWNERS = {
    "kind": "extension",
    "files": {"owners.ts": (Path(__file__).parents[2] / "examples/owners.ts").read_text()},
}
ATTENTIVE = {"follows_notice": 1.0, "searches_unasked": 1.0, "slips": 0.0, "guesses": 0.0}


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    npm.put_on_path("pi", monkeypatch)


def test_bare_flat_and_push(tmp_path):
    model = Reference(Profile.model_validate({"habits": ATTENTIVE}))
    arms = {name: name for name in ("bare", "flat", "push")}
    deposit, requests = served(tmp_path, "pi", model.complete, "anthropic", arms=arms)
    assert [mean(deposit, arm, "decisions") for arm in arms] == [0, 5, 5]
    assert not any("agent" in line for line in verifier.verify(deposit.root)["unchecked"])

    (notice,) = (
        each for each in logged(deposit, "message", origin="notice") if "<project-" in each["content"]
    )
    assert notice in logged(deposit, "message", "push") and logged(
        deposit, "surfacing", "push", channel="touch"
    )
    assert any(notice["content"] in m.content for request in requests for m in request.messages)
    assert not logged(deposit, "edit", action="rewrite")

    bound = texts_of(deposit.lock.plan)["push"]["agent"]
    assert (bound["program"]["version"], sorted(bound["tools"])) == (
        pi.VERSION,
        ["bash", "edit", "read", "write"],
    )
    assert all(
        [m.content for m in each.messages if m.role == "system"] == bound["system"] for each in requests
    )
    assert "You are a software engineer" in bound["system"][0] and str(Path.home()) not in bound["system"][0]


def test_an_extension_is_bound_and_reaches_only_its_arm(tmp_path):
    def model(messages, tools):
        wanted = "owner" in [tool.name for tool in tools] and messages[-1].role == "user"
        return says("", call("owner", path="billing/api")) if wanted else says("Done.")

    deposit, _ = served(tmp_path, "pi", model, arms={"bare": "bare", "owners": [OWNERS]})
    texts = {arm: each["agent"] for arm, each in texts_of(deposit.lock.plan).items()}
    assert texts["owners"]["tools"].keys() - texts["bare"]["tools"].keys() == {"owner"}
    assert ["Ask who owns" in texts[arm]["system"][0] for arm in ("bare", "owners")] == [False, True]
    (result,) = logged(deposit, "message", origin="tool")
    assert result["content"] == "billing/api belongs to the billing team."


def test_a_published_extension_is_loaded_by_its_entry_point(tmp_path):
    package = "@baochunli/pi-collaborating-agents"
    prefix, _ = npm.install(package, "0.4.6", "--legacy-peer-deps")
    shutil.copytree(prefix / "lib/node_modules" / package, tmp_path / "package")
    arms = {"one": [{"kind": "extension", "files": {"include": "package"}}]}
    lock = json.loads(freeze(tmp_path, "pi", arms=arms).with_suffix(".lock.json").read_bytes())
    assert "agent_message" in texts_of(lock["plan"])["one"]["agent"]["tools"]


def test_its_shell_sees_the_work_tree_and_no_key_and_a_reminder_resumes_it(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-real-key")
    look = (
        f"pwd; env; ls {tmp_path} {harness.__file__}; cat /proc/net/dev; setsid sleep 31415 >/dev/null 2>&1 &"
    )
    deposit, requests = served(tmp_path, "pi", script([call("bash", command=look)], says("")))
    (seen,) = (each["content"] for each in logged(deposit, "message", origin="tool"))
    assert seen.startswith("/workspace") and seen.count("No such file") == 2
    assert "sk-the-real-key" not in seen and "eth0" not in seen
    assert not running("sleep\x0031415")
    assert requests[-1].messages[: len(requests[1].messages)] == requests[1].messages
    assert "has not changed" in requests[-1].messages[-1].content


@pytest.mark.parametrize(
    ("fault", "state"), [(servers.server_error, "provider_error"), (servers.overflow, "overflow")]
)
def test_a_failed_reply_is_no_success(tmp_path, fault, state):
    write = call("write", path="begun.txt", content="So far.")
    deposit, _ = served(tmp_path, "pi", script([write], *[fault("openai")] * 5))
    assert logged(deposit, "end")[0]["state"] == state


def test_its_compaction_is_metered_and_logged_as_an_edit(tmp_path):
    agent = {"kind": "pi", "settings": {"compaction": {"keepRecentTokens": 100}}}
    counts = [[call("bash", f"count-{n}", command="seq 400")] for n in range(3)]
    deposit, requests = served(
        tmp_path, agent, script(*counts, servers.overflow("openai"), says("In short."))
    )
    assert logged(deposit, "usage", purpose="agent") and logged(deposit, "edit", action="rewrite")
    assert any("In short." in message.content for message in requests[-1].messages)
    assert "count-0" not in [message.call_id for message in requests[-1].messages]
    assert logged(deposit, "end")[0]["state"] == "gave_up"


def test_the_ledger_runs_on_it(tmp_path):
    ledger = {"kind": "ledger", "stages": 20, "stage_characters": 300}
    fields = {
        "workload": ledger,
        "measures": {"stages": {"count": {"type": "progress"}}},
        "arms": {"bare": "bare"},
    }
    deposit = finish(freeze(tmp_path, "pi", limits={"turns": 200}, **fields))
    assert (logged(deposit, "end")[0]["state"], mean(deposit, "bare", "stages")) == ("completed", 20)
    assert not logged(deposit, "edit", action="rewrite")


def test_freeze_refuses_another_version_and_a_broken_extension(tmp_path):
    with pytest.raises(harness.Refused, match=r"pins Pi 0\.84\.4"):
        freeze(tmp_path, {"kind": "pi", "version": "0.84.4"})
    with pytest.raises(harness.Refused, match=r"broken\.ts"):
        freeze(
            tmp_path, "pi", arms={"one": [{"kind": "extension", "files": {"broken.ts": "export default ("}}]}
        )
