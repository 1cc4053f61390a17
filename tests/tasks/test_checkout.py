"""What a worker has in a task, and how it is graded."""

import pytest

import harness
from tests.support import chains
from tests.support.tasks import CHECK, SOLVE, commit, freeze, git, log, play, results, score, task, write
from tests.verifier.forger import Forger, assert_names


def test_the_checkout_is_whole_and_lasts_and_the_tests_come_afterwards(tmp_path):
    one = task(tmp_path, {".env.example": "A=1\n", "logo.bin": b"\0\xff\xfe", "run.sh": "echo ran\n"})
    (tmp_path / "repository/run.sh").chmod(0o755)
    (tmp_path / "repository/link").symlink_to("answer.py")
    moves = [
        "cat .env.example; od -An -tx1 logo.bin; ./run.sh; readlink link; git status --short; ls check.py 2>/dev/null",
        "mkdir empty; ln -s run.sh alias; head -c 3000000 /dev/zero > large",
        ("write", {"path": "answer.py", "content": "VALUE = 42\n"}),
        "ls -d empty; ./alias; wc -c < large; cat link",
    ]
    deposit = play(freeze(tmp_path, {"one": one}), moves)
    assert results(deposit)[0].split("\n")[:4] == ["A=1", " 00 ff fe", "ran", "answer.py"]
    assert results(deposit)[0].count("\n") == 4 and "exit status" in results(deposit)[0]
    assert results(deposit)[3].split() == ["empty", "ran", "3000000", "VALUE", "=", "42"]
    assert score(deposit) == 1


def test_a_worker_cannot_replace_a_hidden_test_or_turn_a_write_outside_the_tree(tmp_path):
    outside = write(tmp_path / "outside", {"kept.txt": "kept"})
    moves = [
        f"echo 'pass' > check.py; ln -s {outside} door",
        ("write", {"path": "notes/kept.txt", "content": "mine"}),
        f"rm -r notes; ln -s {outside} notes; rm check.py; ln -s {outside}/kept.txt check.py",
    ]
    assert score(play(freeze(tmp_path, {"one": task(tmp_path)}), moves)) == 0
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"kept.txt": "kept"}


def test_a_commit_gives_its_tests_and_its_solution_and_the_history_stops_at_its_parent(tmp_path):
    repository = tmp_path / "repository"
    commit(
        repository,
        {"answer.py": "VALUE = 0\n", "old.txt": "old", ".gitattributes": "tests export-ignore"},
        "first",
    )
    commit(repository, {"README.md": "Hello"}, "second")
    (repository / "old.txt").unlink()
    fix = commit(repository, {"answer.py": "VALUE = 42\n", "tests/check.py": CHECK}, "the-fix")
    git(repository, "tag", "later")
    one = {
        "repository": "repository",
        "fix": "HEAD",
        "instruction": "Do it.",
        "test": "! ls old.txt && PYTHONPATH=. python3 tests/check.py",
    }
    looks = "git log --all --format=%s; git tag; git remote; git status --short; "
    looks += f"git cat-file -t {fix} 2>/dev/null; grep -rl repository/ .git"
    deposit = play(freeze(tmp_path, {"one": one}), [looks, f"{SOLVE}; rm old.txt"])
    assert results(deposit)[0].split("\n")[:-1] == ["second", "first"]
    assert deposit.protocol.workload["tasks"]["one"]["fix"] == fix and score(deposit) == 1


def test_the_set_up_runs_once_and_the_lock_binds_what_it_left(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    setup = 'mkdir "$ENV_DIR/bin" built; '
    setup += 'printf "#!/bin/sh\\necho $RANDOM$RANDOM" > "$ENV_DIR/bin/tool"; '
    setup += 'chmod +x "$ENV_DIR"/bin/*; echo made > built/x'
    protocol = freeze(tmp_path, {"one": task(tmp_path, setup=setup)}, repetitions=2)
    deposit = play(protocol, ["tool; cat built/x; rm built/x"])
    assert results(deposit) == results(deposit, "bare-r02") and results(deposit)[0].endswith("made")
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "another machine"))
    with pytest.raises(harness.Refused, match=r"set_up\.one changed"):
        harness.run(protocol, tmp_path / "again")


def test_an_arm_adds_replaces_and_removes_files_and_git_shows_no_change(tmp_path):
    one = task(tmp_path, {"AGENTS.md": "Theirs\n", ".claude/skills/old/SKILL.md": "old"})
    (tmp_path / "repository/CLAUDE.md").symlink_to("AGENTS.md")
    arms = {
        "bare": "bare",
        "without": [{"kind": "own_files", "remove": ["AGENTS.md", "CLAUDE.md", ".claude", "absent.md"]}],
        "mine": [
            {"kind": "own_files", "add": {"AGENTS.md": "Mine", ".claude/skills": {"new/SKILL.md": "new"}}}
        ],
    }
    look = "cat CLAUDE.md .claude/skills/*/* 2>/dev/null; git status --short; git show HEAD:AGENTS.md 2>/dev/null; true"
    deposit = play(freeze(tmp_path, {"one": one}, arms=arms), [look])
    seen = {arm: results(deposit, f"{arm}-r01")[0].split() for arm in arms}
    assert seen == {
        "bare": ["Theirs", "oldTheirs"],
        "without": ["[no", "output]"],
        "mine": ["Mine", "new", "Mine"],
    }
    notices = {
        arm: [e["content"] for e in log(deposit, f"{arm}-r01") if e.get("origin") == "notice"] for arm in arms
    }
    assert "Theirs" in notices["bare"][0] and "Mine" in notices["mine"][0] and not notices["without"]


def test_tasks_in_order_share_the_memory_and_not_the_tree(tmp_path):
    tasks = {"first": task(tmp_path, instruction="First."), "second": task(tmp_path, instruction="Second.")}
    arms = {"bare": ["pull", {"kind": "own_files", "add": {"NOTES.md": "Empty"}}]}
    moves = {
        "First.": [
            f"{SOLVE}; echo learnt > NOTES.md",
            ("memory_write", {"path": "tip", "capsule": "forty-two"}),
        ],
        "Second.": ["cat NOTES.md answer.py", ("memory_map", {})],
    }
    deposit = play(freeze(tmp_path, tasks, {"sequences": {"both": ["first", "second"]}}, arms=arms), moves)
    assert results(deposit)[2:] == ["learnt\nVALUE = 0", "tip: forty-two"]
    assert score(deposit) == 0.5


def test_a_worker_that_meets_a_limit_is_still_tested(tmp_path):
    worker = {"model": {"provider": "openai", "name": "stand-in"}, "limits": {"turns": 1}}
    deposit = play(freeze(tmp_path, {"one": task(tmp_path)}, worker=worker), [SOLVE, "true"])
    assert (log(deposit)[-1]["state"], score(deposit)) == ("turn_limit", 1)


@pytest.mark.parametrize(
    ("fields", "move", "cause"),
    [
        ({"seconds": 2}, "echo 'import time; time.sleep(99)' > answer.py", "ran for more than 2 seconds"),
        ({"test": "./run"}, "rm run", "could not be started"),
        (
            {"reward": "file", "test": 'test -e run && { ./run && echo 1 || echo 0; } > "$LOGS/reward.txt"'},
            "rm run",
            "left neither",
        ),
        (
            {
                "reward": "file",
                "test": "{ test -e run || { echo nan; exit; }; "
                './run && echo 1 || echo 0; } 2>/dev/null > "$LOGS/reward.txt"',
            },
            "rm run",
            "not a finite number",
        ),
    ],
)
def test_a_missing_reward_is_a_lost_cell_and_never_zero(tmp_path, fields, move, cause):
    one = task(tmp_path, {"run": "#!/bin/sh\npython3 check.py 2>/dev/null\n"}, **fields)
    (tmp_path / "repository/run").chmod(0o755)
    deposit = play(freeze(tmp_path, {"one": one}), [move])
    assert log(deposit)[-1]["state"] == "grader_error" and cause in log(deposit)[-1]["detail"]
    assert deposit.results["flow"]["bare"]["lost"] == 1
    assert deposit.results["summaries"]["bare"]["passed"]["mean"] is None


def raise_the_reward(forger, *, in_the_recording):
    for event in forger.folder(forger.cells[0])["events.jsonl"]:
        if event["type"] == "reward":
            event |= {"value": 1.0, "share": 1.0}
        elif event.get("kind") == "tests" and in_the_recording:
            event["result"]["rewards"]["reward"] = 1.0
    return forger.verify(regrade=True)


def test_a_reward_must_be_the_one_that_the_tests_returned(tmp_path):
    forger = Forger(play(freeze(tmp_path, {"one": task(tmp_path)}), []).root)
    assert_names(raise_the_reward(forger, in_the_recording=False), "is not the reward")


@pytest.mark.real
def test_an_audit_rebuilds_the_tree_from_the_deposit_alone_and_tests_it_again(tmp_path, cli, monkeypatch):
    chains.bubblewrap()
    tasks = {"one": task(tmp_path, test="test -x tool -a -L alias && python3 check.py")}
    (write(tmp_path / "solution", {"tool": ""}) / "tool").chmod(0o755)
    (tmp_path / "solution/alias").symlink_to("tool")
    solved = play(
        freeze(tmp_path, tasks), [f"{SOLVE}; touch tool; chmod +x tool; ln -s tool alias"]
    ).root.rename("solved")
    unsolved = play(freeze(tmp_path, tasks), ["touch tool"]).root
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "reviewer"))
    assert "AUDIT INCOMPLETE" in cli("audit", solved).err and not (tmp_path / "reviewer").exists()
    assert cli("audit", solved, "--run-code").out.endswith("AUDITED.\n")
    assert raise_the_reward(Forger(unsolved), in_the_recording=True)["ok"]
    outcome = cli("audit", unsolved, "--run-code")
    assert outcome.code == 1 and "run again they give {'reward': 0.0}" in outcome.out


@pytest.mark.real
def test_in_the_sandbox_the_worker_has_no_network_and_cannot_change_the_set_up(tmp_path):
    chains.bubblewrap()
    one = task(tmp_path, setup='echo made > "$ENV_DIR/x"')
    look = 'tail -n +3 /proc/net/dev | cut -d: -f1 | grep -cw "lo"; '
    look += "ls /sys/class/net /etc/resolv.conf /tests 2>/dev/null; echo no > /env/x; cat /env/x"
    (result,) = results(play(freeze(tmp_path, {"one": one}), [look]))
    assert "Read-only" in result and result.endswith("made") and "resolv" not in result
