"""The mcp channel, against a stand-in server. tests/real/test_tutorial.py uses a real one.

The cases that must wait for a server to be timed out or killed are slow, and so are marked `real`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.canonical import digest
from harness.errors import BadInput, Refused
from harness.runner.dispatch import Observer
from harness.runner.replay import replay
from harness.session.endings import Ended
from harness.session.knowledge import Entry
from harness.session.workspace import Workspace
from tests.support.sessions import Bench, article
from tests.support.studies import command, events, frozen_protocol, mean, write_protocol
from tests.support.waiting import until

STAND_IN = Path(__file__).parents[1] / "support/mcp_stand_in.py"
LOAD = {"tool": "keep", "batch": "notes", "arguments": {"notes": ["A note.\n$address: $capsule"]}}


class Rig:
    def __init__(self, folder):
        self.folder, self.log, self.benches = folder, folder / "started", []

    def channel(self, *fault, **options):
        line = [sys.executable, "-S", str(STAND_IN), str(self.log), *fault]
        return {"kind": "mcp", "command": line, "tools": ["dig", "keep", "act"]} | options

    def bench(self, articles=(), journal=(), **options):
        self.benches.append(Bench([self.channel(**options)], articles, journal=journal))
        return self.benches[-1]

    def study(self, *fault, **options):
        arms = {"bare": "bare", "served": [self.channel(*fault, **options)]}
        return {"arms": arms, "claims": {}, "families": {}, "repetitions": 3}

    def started(self):
        return [line.split(" ", 1) for line in self.log.read_text().splitlines()] if self.log.exists() else []

    def left(self):
        return [pid for pid, state in self.started() if alive(int(pid)) or Path(state).exists()]


def alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.fixture
def rig(tmp_path):
    """Every test ends by showing that no process or state folder is left."""
    yield (rig := Rig(tmp_path))
    for bench in rig.benches:
        bench.cell.channels[0].close()
    assert rig.left() == []


def test_a_study_runs_in_parallel_verifies_and_replays_with_no_server(rig):
    options = {"load": [LOAD], "env": {"STORE": "$state/s"}, "opening": "Search the $articles notes."}
    path = frozen_protocol(rig.folder, **rig.study(**options))
    for_the_lock = len(rig.started())  # Run checks it again.
    deposit = harness.run(path, rig.folder / "out", jobs=3, report=False)

    assert mean(deposit, "served", "decisions") > 3 and mean(deposit, "bare", "decisions") == 0
    assert len({state for _, state in rig.started()}) == (started := 2 * for_the_lock + 3)
    assert deposit.lock.plan["texts"]["served"]["tools"]["dig"]["description"] == "Find notes by their words."
    assert "Search the 20 notes." in [each["content"] for each in events(deposit, "served-r01", "message")]
    assert command("verifier", deposit.root).returncode == 0
    assert [each.difference for each in replay(deposit)] == [None] * 6
    assert len(rig.started()) == started


def test_state_lasts_across_sessions_and_not_across_cells(rig):
    first = rig.bench([article("a")], load=[LOAD])
    assert first.call("keep", notes=["learned today"]) == "1 before"
    with first.whole.session("later", Workspace({})) as first.session:
        assert first.call("dig", name="learned") == '["learned today"]'
        assert first.call("keep", notes=[]) == "2 before"
    assert rig.bench([article("a")], load=[LOAD]).call("keep", notes=[]) == "1 before"


def test_loading_is_logged_by_digest(rig):
    articles = [article(f"n{number}", "cost $5 " * 50) for number in range(201)]
    entries = {"each": "entry", "tool": "keep", "arguments": {"notes": ["$$ $logged [$subjects] $body"]}}
    bench = rig.bench(articles, [Entry("e", "today", ("a", "b"), "moved")], load=[LOAD, entries])
    loads = [each["request"] for each in bench.events("recorded") if "load" in each["request"]]
    assert [each["items"] for each in loads] == [200, 1, 1]
    assert loads[2]["sha256"] == digest({"notes": ["$ today [a, b] moved"]})
    assert bench.log.size < 5000
    assert bench.call("keep", notes=[]) == "202 before"


def test_a_refused_load_stops_the_run_and_loses_no_cell(rig):
    path = frozen_protocol(rig.folder, **rig.study(load=[{"tool": "keep", "arguments": {"x": "$body"}}]))
    with pytest.raises(Refused, match="stopped: the MCP server's keep refused to load"):
        harness.run(path, rig.folder / "out", report=False)


def test_a_changed_schema_is_refused_before_a_run(rig):
    path = frozen_protocol(rig.folder, **rig.study())
    (rig.folder / "release").write_text(" Now better.")
    with pytest.raises(Refused, match=r"tools\.dig\.description changed"):
        harness.run(path, rig.folder / "out")
    assert not (rig.folder / "out").exists()


def test_a_schema_that_changes_during_a_run_stops_it_until_it_is_restored(rig):
    class Upgrader(Observer):
        def progress(self, progress):
            (rig.folder / "release").write_text(" Now better.")

    path, out = frozen_protocol(rig.folder, **rig.study() | {"repetitions": 1}), rig.folder / "out"
    with pytest.raises(Refused, match="stopped: the MCP server's dig changed since the lock"):
        harness.run(path, out, observer=Upgrader())
    (rig.folder / "release").unlink()
    assert harness.run(path, out, report=False).standing("served-r01") == "graded"


def test_what_a_tool_returns_reaches_the_model_as_text(rig):
    bench = rig.bench()
    for how, seen, error in [
        ("image", "[image content is left out: only text is passed on]", False),
        ("structured", '{"a": 1}', False),
        ("", "[no output]", False),
        ("half \ud800 é", "half ? é", False),
        ("sorry", "no such note", True),
        ("reject", "bad request", True),
    ]:
        assert (bench.call("act", how=how), bench.events("tool")[-1]["error"]) == (seen, error)
    assert bench.call("act", how="long").endswith("[cut here: the whole had 300000 characters]")


def test_the_whole_of_a_result_is_shown_and_nothing_twice(rig):
    whole, text_only = rig.bench(results="whole"), rig.bench(results="text")
    data, link = {"hits": ["a", "b"]}, {"type": "resource_link", "uri": "note://2", "name": "second"}
    for texts, seen in [
        (["2 found."], '2 found.\n{"hits": ["a", "b"]}'),
        ([""], '{"hits": ["a", "b"]}'),
        (['{"hits":["a","b"]}'], '{"hits":["a","b"]}'),
        (['["a", "b"]'], '["a", "b"]'),
        (["a", "b"], "a\nb"),
    ]:
        how = json.dumps(
            {"content": [{"type": "text", "text": each} for each in texts], "structuredContent": data}
        )
        assert whole.call("act", how=how) == seen
        assert text_only.call("act", how=how) == ("\n".join(texts) or "[no output]")
    assert json.loads(whole.call("act", how=json.dumps({"content": [link]}))) == link
    assert "left out" in text_only.call("act", how=json.dumps({"content": [link]}))


def test_a_server_with_no_handshake(rig):
    bench = rig.bench(env={"MODERN": "1"})
    assert bench.call("act", how="hello") == "hello"
    assert bench.events("recorded")[0]["result"]["server"] == "unnamed"


@pytest.mark.parametrize("paging", ["continues", "restarts", "refuses"])
def test_an_empty_cursor_is_followed_whatever_the_server_meant(rig, paging):
    assert rig.bench(env={"PAGING": paging}, empty_cursor="continues").call("act", how="hello") == "hello"


@pytest.mark.parametrize(("format", "offered"), [(1, 2), (2, 5)])
def test_only_format_2_follows_an_empty_cursor(rig, format, offered):
    study = rig.study(env={"PAGING": "continues"}, tools=None, prefix="my_") | {
        "format": format,
        "repetitions": 1,
    }
    deposit = harness.run(frozen_protocol(rig.folder, **study), rig.folder / "out", report=False)
    assert sum(name.startswith("my_") for name in deposit.lock.plan["texts"]["served"]["tools"]) == offered


def test_a_dotted_name_is_offered_as_a_portable_one(rig):
    bench = rig.bench(tools=["odd.name"])
    assert bench.call("odd_name", how="hello") == "hello"
    assert bench.events("recorded")[-1]["request"]["call"] == "odd.name"


@pytest.mark.parametrize(
    ("how", "detail"),
    [
        ("crash", "exited with status 1; its last output was: .*out of cheese"),
        ("stdout", "wrote over 16 MiB that answered no request"),
        ("stderr", "wrote over 16 MiB that answered no request"),
        ("one_line", "sent a message of over 16 MiB"),
        ("nonsense", "gave an answer that cannot be used"),
        pytest.param("hang", "gave no answer within 5 seconds", marks=pytest.mark.real),
    ],
)
def test_a_failing_server_is_a_tool_error(rig, how, detail):
    bench = rig.bench(seconds=5 if how == "hang" else 60)
    with pytest.raises(Ended, match=f"at act, the MCP server .* {detail}") as ended:
        bench.call("act", how=how)
    assert ended.value.state == "tool_error" and len(ended.value.detail) < 1000
    assert rig.left() == []


def test_a_server_that_dies_in_a_cell_loses_it_and_is_not_scored(rig):
    crash = {"tool": "act", "arguments": {"how": "crash", "note": "$body"}}
    path = frozen_protocol(rig.folder, **rig.study(load=[crash]) | {"repetitions": 1})
    deposit = harness.run(path, rig.folder / "out", report=False)
    assert [a.state for a in deposit.launches.every() if a.cell == "served-r01"] == ["tool_error"] * 2
    assert (deposit.standing("served-r01"), deposit.standing("bare-r01")) == ("lost", "graded")


@pytest.mark.real
def test_a_server_that_stops_reading_does_not_block_a_large_call(rig):
    bench = rig.bench(seconds=5)
    bench.call("act", how="deaf")
    with pytest.raises(Ended, match="gave no answer within 5 seconds"):
        bench.call("keep", notes=["z" * 2**21])


@pytest.mark.real
def test_a_killed_runner_leaves_nothing(rig):
    path = write_protocol(rig.folder, **rig.study("hang"))
    with subprocess.Popen([sys.executable, "-m", "harness", "freeze", path]) as runner:
        try:
            until(lambda: len(rig.started()) == 3)
            assert len(rig.left()) == 3
        finally:
            runner.kill()
    until(lambda: not rig.left())


def test_the_users_environment_needs_the_users_word(rig, monkeypatch):
    monkeypatch.setenv("SOME_KEY", 'made-up-for-"this"-test')
    seen = json.loads(rig.bench(env={"A": "$state/a"}).call("act", how="env"))
    assert seen.keys() - {"LC_CTYPE", "__CF_USER_TEXT_ENCODING"} == {"A", "HOME", "PATH", "TMPDIR"}
    assert (seen["A"], seen["HOME"]) == ("$state/a", "$state")
    with pytest.raises(Refused, match="set HARNESS_PASS_ENV=SOME_KEY"):
        rig.bench(pass_env=["SOME_KEY"])
    assert len(rig.started()) == 1

    monkeypatch.setenv("HARNESS_PASS_ENV", "SOME_KEY")
    bench = rig.bench(pass_env=["SOME_KEY"])
    assert json.loads(bench.call("act", how="env"))["SOME_KEY"] == "$SOME_KEY"
    assert bench.session.tools["act"].schema.description == "Do as told.$SOME_KEY"
    assert "made-up" not in json.dumps(bench.log.events)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"command": ["no-such-server"]}, r"no-such-server could not be started \(No such file"),
        ({"tools": ["digg"]}, "has no tool digg; .*dig"),
        ({"prefix": "my "}, "cannot be offered a tool named 'my dig'"),
        ({"tools": ["read"]}, "two tools named read"),
        ({"env": {"KEY": "$OPENAI_API_KEY"}}, r"its blanks may be \$state, \$here"),
        ({"load": [LOAD | {"each": "entry"}]}, r"its blanks may be \$name"),
        ({"load": [LOAD | {"batch": "nothing"}]}, "name an argument that is a list"),
        ({"load": [LOAD | {"arguments": {"notes": [], "x": "$body"}}]}, "every blank inside notes"),
    ],
)
def test_freeze_says_what_is_wrong(rig, options, message):
    with pytest.raises((Refused, BadInput), match=message):
        frozen_protocol(rig.folder, **rig.study(**options))


def test_a_prefix_parts_two_tools_of_one_name(rig):
    assert rig.bench(tools=["read", "act"], prefix="my_").call("my_act", how="hello") == "hello"


def test_plan_lists_the_command_and_needs_no_extra(rig, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.delitem(sys.modules, "harness.memory.mcp_server", raising=False)
    path = write_protocol(rig.folder, **rig.study(pass_env=["SOME_KEY"]))
    shown = " ".join(cli("plan", path).out.split())
    assert "MCP server" in shown and "mcp_stand_in.py" in shown and "asks for your SOME_KEY" in shown
    refused = cli("freeze", path)
    assert refused.code == 1 and "pip install '.[mcp]'" in " ".join(refused.err.split())
    assert rig.started() == []
