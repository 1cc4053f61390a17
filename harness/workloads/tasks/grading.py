"""A step's hidden tests, run on a copy of the work tree, and the proof that they tell a solution from none."""

import json
import math
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.canonical import Json
from harness.errors import Refused
from harness.session.sandbox import Outcome
from harness.session.sandbox.lasting import kind_of, put
from harness.session.sandbox.trees import read_file, scratch_folder
from harness.workloads.tasks.archives import Archives, FileSet, unpack
from harness.workloads.tasks.setups import SetUp, ending, output_of
from harness.workloads.tasks.task import Step

MAX_REWARD_BYTES = 2**16
_NEVER_RAN = (126, 127)


def copy_tree(source: Path, target: Path) -> Path:
    """Pipes and sockets are passed over, and a file that was made unreadable is read all the same."""

    def copy(original: str, duplicate: str) -> None:
        if kind_of(status := os.lstat(original)):
            if not os.access(original, os.R_OK):
                Path(original).chmod(status.st_mode | stat.S_IRUSR)
            shutil.copy2(original, duplicate)

    return shutil.copytree(source, target, symlinks=True, copy_function=copy)


def run_tests(made: SetUp, step: Step, archives: Archives, tree: Path) -> Json:
    """`rewards` by name and the `output`. With no reward, `rewards` is null and `missing` says why."""
    task, tests = made.task, archives.files(step.tests)
    with scratch_folder() as scratch:
        copy, logs = copy_tree(tree, scratch / "workspace"), scratch / "logs"
        logs.mkdir()
        unpack({} if task.harbor else tests, copy)
        folders = {"TESTS": ("/tests", _unpacked(tests, scratch / "tests")), "LOGS": ("/logs/verifier", logs)}
        ran = _run(made, step, step.test, copy, folders)
        rewards = _from_files(logs) if task.reward == "file" else _from_status(ran)
    if ran.code is None:
        rewards = ending(ran, step.seconds)
    elif isinstance(rewards, dict) and task.reward_key not in rewards:
        rewards = f"gave no reward named {task.reward_key}, but {', '.join(rewards)[:200] or 'none'}; set `reward_key`"
    if isinstance(rewards, str):
        return {"rewards": None, "missing": rewards, "output": output_of(ran)}
    return {"rewards": rewards, "output": output_of(ran)}


def _unpacked(files: FileSet, folder: Path) -> Path:
    unpack(files, folder)
    return folder


def _run(made: SetUp, step: Step, script: str, tree: Path, folders: dict[str, tuple[str, Path]]) -> Outcome:
    """Each of `folders` is shown at its path, and named by its variable."""
    return made.sandbox.run(
        ["bash", "-c", f"exec 2>&1\n{script}"],
        tree,
        seconds=step.seconds,
        output=2**20,
        writable=dict(folders.values()),
        environment=step.environment | {name: made.sandbox.seen(*place) for name, place in folders.items()},
        surroundings=made.surroundings,
    )


def _from_status(ran: Outcome) -> dict[str, float] | str:
    if ran.code in _NEVER_RAN:
        return f"could not be started (status {ran.code})"
    if ran.code == 128 + 9:
        return "were killed, as when memory runs out"
    return {"reward": float(ran.code == 0)}


def _from_files(logs: Path) -> dict[str, float] | str:
    for name, parse in (("reward.json", json.loads), ("reward.txt", lambda text: {"reward": float(text)})):
        if not os.path.lexists(logs / name):
            continue
        with suppress(OSError, ValueError, RecursionError, OverflowError):
            rewards: Any = parse(read_file(logs / name, MAX_REWARD_BYTES).decode())
            if isinstance(rewards, dict) and all(map(_is_a_reward, rewards.values())):
                return {ascii(key)[1:-1]: float(value) for key, value in rewards.items()}
        return f"left a {name} that is not {'an object of finite numbers' if 'json' in name else 'a finite number'}"
    return "left neither reward.json nor reward.txt"


def _is_a_reward(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value) and abs(value) < 1e100


def validate(name: str, made: SetUp, archives: Archives) -> None:
    """Each step's tests must fail before its solution and pass after it. A step with none ends the proof."""
    with scratch_folder() as scratch:
        tree = copy_tree(made.tree, scratch / "workspace")
        for step in made.task.steps:
            what = f"task {name}" + (f", step {step.name}" if step.name else "")
            unpack(archives.files(step.adds), tree)
            _require(made, run_tests(made, step, archives, tree), what, solved=False)
            if not step.has_solution:
                return
            _solve(made, step, archives, tree, what)
            _require(made, run_tests(made, step, archives, tree), what, solved=True)


def _solve(made: SetUp, step: Step, archives: Archives, tree: Path, what: str) -> None:
    for path in step.solution_removes:
        put(tree, path, None)
    if not step.solve:
        return unpack(archives.files(step.solution), tree)
    with scratch_folder() as scratch:
        folders = {"SOLUTION": ("/solution", _unpacked(archives.files(step.solution), scratch))}
        ran = _run(made, step, step.solve, tree, folders)
    if ran.code != 0:
        raise Refused(f"in {what}, the solution {ending(ran, step.seconds)}. It printed:\n{output_of(ran)}")
    return None


def _require(made: SetUp, result: Json, what: str, *, solved: bool) -> None:
    state = "with the solution" if solved else "on the untouched repository"
    if result["rewards"] is None:
        fault = f"{result['missing']} {state}"
    elif (reward := result["rewards"][made.task.reward_key]) >= 1 and not solved:
        fault = f"pass {state}, so they cannot tell whether a worker did anything"
    elif reward < 1 and solved:
        fault = f"fail {state}. Check the `test` command, and that `setup` installs all that it needs"
    else:
        return
    raise Refused(f"in {what}, the tests {fault}. They printed:\n{result['output']}")
