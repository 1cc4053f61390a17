"""Logs that Inspect AI writes, and ours in its reader and its viewer."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import harness
from harness.tables import exporting
from tests.support.waiting import until
from verifier import verify

pytestmark = pytest.mark.real

BIN = Path(__file__).parents[2] / ".cache/inspect/bin"
EVALUATE = """
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, solver

@solver
def breaks_once():
    async def solve(state, generate):
        if (state.sample_id, state.epoch, state.model.name) == (4, 2, "weak"):
            raise RuntimeError("the sandbox died")
        return state
    return solve

def saying(text):
    def reply(*_):
        output = ModelOutput.from_content("mockllm", text)
        output.usage = ModelUsage(input_tokens=2, output_tokens=1, total_tokens=3)
        return output
    return reply

samples = [Sample(input="Say it", target=word, metadata={"kind": word}) for word in ("red", "red", "tan", "sky")]
for name, text, form in (("weak", "red", "eval"), ("strong", "red tan", "json")):
    task = Task(dataset=samples, solver=[breaks_once(), generate()], scorer=includes(), epochs=2, name="colours")
    model = get_model(f"mockllm/{name}", custom_outputs=saying(text))
    eval(task, model=model, log_dir="logs", log_format=form, fail_on_error=False, display="none")
"""
READ = """
import json, sys
from inspect_ai.log import read_eval_log, read_eval_log_sample_summaries

log = read_eval_log(sys.argv[1])
assert len(read_eval_log_sample_summaries(sys.argv[1])) == len(log.samples)
print(json.dumps({each.id: {name: score.value for name, score in each.scores.items()} for each in log.samples}))
"""


@pytest.fixture
def environment(tmp_path):
    if not (BIN / "inspect").exists():
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("Inspect AI is not installed; run `make .cache/inspect/ready`")
    return os.environ | {"XDG_DATA_HOME": str(tmp_path / "data"), "XDG_CACHE_HOME": str(tmp_path / "cache")}


def python(environment, folder, *arguments):
    command = [BIN / "python", "-c", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_its_logs_import_with_no_option(environment, tmp_path):
    python(environment, tmp_path, EVALUATE)
    logs = [*tmp_path.glob("logs/*.eval"), *tmp_path.glob("logs/*colours*.json")]
    notes = []
    deposit = harness.import_table(logs, tmp_path / "out", by="metadata.kind", note=notes.append)
    assert verify(deposit.root)["problems"] == []
    found = {arm: each["includes"] for arm, each in deposit.results["summaries"].items()}
    assert {arm: (each["n"], each["mean"]) for arm, each in found.items()} == {
        "mockllm/weak": (7, 4 / 7),
        "mockllm/strong": (8, 6 / 8),
    }
    assert "the sandbox died" in " ".join(notes)
    assert deposit.results["groups"]["metadata.kind=tan"]["mockllm/strong"]["includes"]["mean"] == 1


@pytest.fixture
def log(small_deposit, tmp_path):
    exporting.save(small_deposit, "inspect", None, tmp_path / "logs/study.eval")
    return tmp_path / "logs/study.eval"


def test_it_reads_our_log(environment, log, small_deposit):
    deposit = harness.load(small_deposit).deposit
    assert json.loads(python(environment, log.parent, READ, log)) == {
        cell: {name: value for name, value in deposit.stored_grades(cell).items() if value is not None}
        for cell in deposit.cells
    }


@contextmanager
def viewer(environment, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [BIN / "inspect", "view", "start", "--log-dir", folder, "--port", str(port)]
    with subprocess.Popen(command, env=environment, cwd=folder) as server:
        try:
            until(lambda: listens(port) or server.poll() is not None)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_its_viewer_opens_our_log(environment, log, small_deposit):
    from benchmarks import browsers

    deposit, errors = harness.load(small_deposit).deposit, []
    events = deposit.events(deposit.last_attempt("bare-r01"))
    prompt = next(event["content"] for event in events if event.get("origin") == "prompt")
    with viewer(environment, log.parent) as address, browsers.start("chromium") as browser:

        def shows(*texts):
            return all(text in browser.execute_script("return document.body.innerText") for text in texts)

        browser.script.add_javascript_error_handler(lambda entry: errors.append(entry.text))
        browsers.resize(browser, 1400)
        browser.get(f"{address}/#/logs/{log.name}")
        until(lambda: shows("bare-r01", "(rehearsal)"))
        browser.get(f"{address}/#/logs/{log.name}/samples/sample/bare-r01/1/messages")
        until(lambda: shows(" ".join(prompt.split()[:3])))
    assert errors == []
