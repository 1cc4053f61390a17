"""What is refused before anything is spent, and how the refusal says why."""

import pytest

import harness
from harness.session.sandbox import launch
from tests.support.tasks import CHECK, commit, freeze, task, write


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"test": "echo all fine"}, r"pass on the untouched repository(.|\n)*all fine"),
        ({"solution": "wrong"}, r"fail with the solution(.|\n)*expected 42, and got 41"),
        ({"test": "no-such-runner"}, r"could not be started(.|\n)*not found"),
        ({"setup": "echo trying; false; echo on"}, r"set-up of task one exited with status 1(.|\n)*trying$"),
        ({"setup": "echo >> answer.py"}, r"changes answer\.py"),
        ({"solution": "bad.patch"}, "the solution exited with status"),
    ],
)
def test_a_task_that_is_not_sound_is_refused_with_its_output(tmp_path, fields, message):
    write(tmp_path, {"wrong/answer.py": "VALUE = 41\n", "bad.patch": "no patch"})
    with pytest.raises(harness.Refused, match=message):
        freeze(tmp_path, {"one": task(tmp_path, **fields)})
    assert not (tmp_path / "small.lock.json").exists()


def test_a_solution_may_be_a_patch(tmp_path):
    write(tmp_path, {"fix.patch": "--- a/answer.py\n+++ b/answer.py\n@@ -1 +1 @@\n-VALUE = 0\n+VALUE = 42\n"})
    assert freeze(tmp_path, {"one": task(tmp_path, solution="fix.patch")}).with_suffix(".lock.json").exists()


@pytest.mark.parametrize(
    ("files", "fields", "message"),
    [
        ({}, {"repository": "nowhere"}, "small.yaml:.*task one: .*nowhere: there is no such folder"),
        ({}, {"repository": "."}, "holds the protocol"),
        ({"private/check.py": CHECK}, {}, "has private/check.py, which is the hidden check.py"),
        ({}, {"test": None}, "needs `test`"),
        ({}, {"fix": "HEAD"}, "comes from `fix`"),
        ({}, {"sha256": "0" * 64}, "has changed since its sha256"),
    ],
)
def test_a_task_that_cannot_be_read_says_why(tmp_path, files, fields, message):
    with pytest.raises(harness.BadInput, match=message):
        freeze(tmp_path, {"one": task(tmp_path, files, **fields)})


def test_commits_that_cannot_make_a_task(tmp_path):
    one = task(tmp_path, {".gitignore": "secret.env\n", "secret.env": "key"})
    commit(tmp_path / "repository", {}, "first")
    with pytest.raises(harness.BadInput, match="has no commit 1234567"):
        freeze(tmp_path, {"one": one | {"commit": 1234567}})
    commit(tmp_path / "repository", {"README.md": "Hello"}, "second")
    with pytest.raises(harness.BadInput, match="changes no test"):
        freeze(tmp_path, {"one": one | {"fix": "HEAD", "tests": None, "solution": None}})


def test_what_git_ignores_is_no_part_of_a_task_and_any_other_change_breaks_the_lock(tmp_path):
    one = task(tmp_path, {".gitignore": "secret.env\n"})
    commit(tmp_path / "repository", {}, "first")
    protocol = freeze(tmp_path, {"one": one})
    write(tmp_path / "repository", {"secret.env": "key", ".DS_Store": "x"})
    harness.freeze(protocol)
    write(tmp_path / "hidden", {"check.py": f"{CHECK}\n"})
    with pytest.raises(harness.Refused, match=r"tasks\.one\.sha256"):
        harness.freeze(protocol)


def test_a_plan_lists_the_set_up_and_does_not_run_it(tmp_path, cli):
    protocol = freeze(tmp_path, {"one": task(tmp_path)})
    protocol.write_text(protocol.read_text().replace("      test:", "      setup: exit 7\n      test:"))
    outcome = cli("plan", protocol)
    assert outcome.code == 0 and "the set-up `exit 7`, with the network" in outcome.out


@pytest.mark.parametrize(
    ("mark", "remedy"),
    [("container", "seccomp=unconfined"), ("apparmor", "Ubuntu 24.04"), ("", "user.max_user_namespaces")],
)
def test_bubblewrap_that_is_blocked_is_not_called_missing(tmp_path, monkeypatch, mark, remedy):
    fake = write(
        tmp_path,
        {
            "bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n",
            mark or "none": "1\n",
        },
    )
    (fake / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{fake}:/usr/bin:/bin")
    monkeypatch.setattr(launch, "CONTAINER_MARKS", [tmp_path / "container"])
    monkeypatch.setattr(launch, "APPARMOR_SWITCH", tmp_path / "apparmor")
    protocol = freeze(tmp_path, {"one": task(tmp_path)})
    with pytest.raises(
        harness.Refused, match=f"is installed, but is blocked here.*uid map.*{remedy}"
    ) as refusal:
        harness.run(protocol, tmp_path / "deposit", base_url="http://127.0.0.1:9/v1")
    assert "apt install" not in str(refusal.value)
