"""Task folders in Harbor's format, written here to its layout."""

import pytest

import harness
from tests.support import chains
from tests.support.tasks import freeze, log, play, results, score, write

DOCKERFILE = """\
# A comment
FROM python:3.12-slim
ENV GREETING="hello there" \\
    OTHER=1
WORKDIR /app
COPY data/ data/
COPY seed.txt .
"""


def checks(file, reward="echo $ok > /logs/verifier/reward.txt"):
    return f"#!/bin/bash\nif test -e /app/{file} -a -e /tests/test.sh; then ok=1; else ok=0; fi\n{reward}\n"


def folder(tmp_path, files=None):
    usual = {
        "task.toml": 'schema_version = "1.4"\n[verifier]\ntimeout_sec = 60.0\n[environment]\ncpus = 1\n',
        "instruction.md": "<!-- BENCHMARK DATA canary GUID 1 -->\n\nMake /app/out.txt.\n",
        "environment/Dockerfile": DOCKERFILE,
        "environment/data/a.csv": "a",
        "environment/seed.txt": "seed",
        "tests/test.sh": checks("out.txt"),
        "solution/solve.sh": "#!/bin/bash\ntouch /app/out.txt\n",
    }
    write(tmp_path / "task", usual | (files or {}))
    return {"harbor": "task"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"environment/Dockerfile": f"{DOCKERFILE}RUN apt-get \\\n install gcc"},
            "has `RUN apt-get install gcc`.*image: ignore",
        ),
        ({"environment/Dockerfile": "FROM nvidia/cuda:12\nWORKDIR /app"}, "has `FROM nvidia/cuda:12`"),
        ({"environment/Dockerfile": f"{DOCKERFILE}COPY seed.txt /etc/"}, "puts /etc/seed.txt outside /app"),
        ({"environment/Dockerfile": "FROM ubuntu\nWORKDIR /usr/src/app"}, "part of the system"),
        ({"environment/docker-compose.yaml": ""}, "it has docker-compose.yaml"),
        ({"task.toml": '[environment]\ndocker_image = "theirs/image"'}, "environment.docker_image"),
        ({"task.toml": "[environment"}, "task.toml is not valid TOML"),
        ({"task.toml": "environment = 3"}, "not a Harbor task that can be read"),
        ({"instruction.md": "<!-- canary -->\n"}, "instruction.md is empty"),
        ({"task.toml": '[[steps]]\nname = "a"'}, "has no instruction.md"),
    ],
)
def test_what_needs_an_image_is_refused_by_name(tmp_path, files, message):
    with pytest.raises(harness.BadInput, match=message):
        freeze(tmp_path, {"one": folder(tmp_path, files)})


@pytest.mark.real
def test_a_task_runs_at_its_own_paths(tmp_path):
    chains.bubblewrap()
    moves = ["pwd; echo $GREETING; cat data/a.csv /app/seed.txt; ls /tests /solution 2>/dev/null; true"]
    deposit = play(
        freeze(tmp_path, {"one": folder(tmp_path)}),
        [*moves, ("write", {"path": "/app/out.txt", "content": ""})],
    )
    assert results(deposit)[0] == "/app\nhello there\naseed"
    assert [event["content"] for event in log(deposit) if event.get("origin") == "prompt"] == [
        "Make /app/out.txt."
    ]
    assert score(deposit) == 1


@pytest.mark.real
@pytest.mark.parametrize(("strategy", "expected"), [("mean", 0.5), ("final", 0)])
def test_steps_share_a_tree_and_their_rewards_are_combined(tmp_path, strategy, expected):
    chains.bubblewrap()
    as_json = """echo "{\\"solved\\": $ok, \\"style\\": 0.25}" > /logs/verifier/reward.json"""
    files = {
        "task.toml": f'multi_step_reward_strategy = "{strategy}"\n[[steps]]\nname = "a"\n[[steps]]\nname = "b"\n'
    }
    for step in "ab":
        files[f"steps/{step}/instruction.md"] = f"Step {step}."
        files[f"steps/{step}/tests/test.sh"] = checks(step, as_json)
        files[f"steps/{step}/solution/solve.sh"] = f"touch {step}"
    one = folder(tmp_path, files | {"steps/b/workdir/given": "given"})
    with pytest.raises(harness.Refused, match="no reward named reward, but solved, style; set `reward_key`"):
        freeze(tmp_path, {"one": one})
    deposit = play(
        freeze(tmp_path, {"one": one | {"reward_key": "solved"}}),
        {"Step a.": ["touch a"], "Step b.": ["ls a given"]},
    )
    assert results(deposit)[1] == "a\ngiven" and score(deposit) == expected
    assert [event["others"] for event in log(deposit) if event["type"] == "reward"] == [{"style": 0.25}] * 2
