"""The README and each guide, followed as written. A stand-in on loopback takes the place of any paid model."""

import json
import os
import shutil
import subprocess

import pytest

from tests.runner.rig import reference
from tests.support import benchmarks, chains
from tests.support.reader import ROOT, follow
from tests.support.servers import says, serve
from tests.support.tasks import commit

pytestmark = pytest.mark.real


def test_each_guide_has_a_test_here():
    names = {page.stem.replace("-", "_") for page in (ROOT / "docs/guides").glob("*.md")}
    assert {f"test_{name}" for name in names} <= set(globals())


def test_the_readme(tmp_path):
    subprocess.run(["git", "clone", "-q", ROOT, tmp_path], check=True)
    assert "\nmake test\n" in (ROOT / ".ci/run").read_text()  # which runs that line, so this need not
    with serve(reference) as server:
        own = {"\nmake test ": "\ntrue ", "MODEL=openai/NAME": f"MODEL=openai/NAME BASE_URL={server.url}"}
        follow("README.md", tmp_path, own=own, stand_in=["--base-url", server.url])
    assert server.requests
    assert {path.parent.name for path in tmp_path.glob("deposits/*/report.html")} == {
        "mine",
        "study-5",
        "study-5-NAME",
    }


def test_tutorial(tmp_path):
    if not shutil.which("npm"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("npm is not installed")
    with serve(reference) as server:
        follow("docs/guides/tutorial.md", tmp_path, stand_in=["--base-url", server.url])
    assert "graph-beats-flat" in (tmp_path / "deposits/mine-name/report.html").read_text()
    assert not list((tmp_path / "node_modules/@modelcontextprotocol/server-memory").rglob("memory.jsonl"))


def test_design_a_study(tmp_path):
    with serve(reference) as server:
        follow("docs/guides/design-a-study.md", tmp_path, stand_in=["--base-url", server.url])
    assert "A pilot with another seed" in (tmp_path / "notes-name.registration.md").read_text()
    assert (tmp_path / "deposits/notes-name.zip").is_file()


def test_review_a_deposit(tmp_path):
    shutil.copy(ROOT / "deposits/examples/pilot-2.zip", tmp_path)
    follow("docs/guides/review-a-deposit.md", tmp_path)
    assert "Where to look first" in (tmp_path / "my-copy/report.html").read_text()


def test_compare_memory_systems(tmp_path):
    benchmarks.locomo(tmp_path, conversations=10).rename(tmp_path / "locomo10.json")
    with benchmarks.models() as server:
        flags = [
            "--base-url",
            server.url,
            "--base-url",
            f"memory={server.url}",
            "--judge-base-url",
            server.url,
        ]
        follow(
            "docs/guides/compare-memory-systems.md",
            tmp_path,
            own={"--sample 100": "--sample 20"},
            stand_in=flags,
        )
    results = json.loads((tmp_path / "deposits/systems/data/claims.json").read_text())
    assert results["ingests"]["facts"]["calls"] > 0 and results["summaries"]["facts"]["f1"]["mean"] > 0


def test_test_a_context_file(tmp_path):
    chains.bubblewrap()
    shop, study = tmp_path / "shop", tmp_path / "study"
    commit(shop, {"AGENTS.md": "Run the tests.\n", "cart.py": "", "discounts.py": ""}, "Start")

    def fix(name):
        test = f"import {name}\ndef test(): assert {name}.MENDED\n"
        return commit(shop, {f"{name}.py": "MENDED = True\n", f"tests/test_{name}.py": test}, name)

    own = {"3f2a9c1": fix("cart"), "91be04d": fix("discounts"), "repetitions: 20": "repetitions: 8"}
    study.mkdir()
    with serve(lambda *_: says("Done.")) as server:
        follow("docs/guides/test-a-context-file.md", study, own=own, stand_in=["--base-url", server.url])
    assert any("Run the tests." in str(request.body) for request in server.requests)
    assert (study / "deposits/advice-name/report.html").is_file()


def test_audit_a_published_result(tmp_path):
    """On made-up files of the published ones' shape. tests/tables/test_auditing.py holds the page's figures."""

    def save(name, prefix, row, wrap=None):
        rows = {f"{prefix}{c}": [row(f"q{c}-{q}", c * q % 3 > 0) for q in range(4)] for c in range(10)}
        (tmp_path / name).write_text(json.dumps({wrap: rows} if wrap else rows))

    def judged(question, right):
        return {"question_id": question, "llm_judgments": {"first": right, "second": right, "third": True}}

    save(
        "zep.json", "locomo_experiment_user_", lambda question, right: {"question": question, "grade": right}
    )
    save("memobase.json", "", lambda question, right: {"question": question, "llm_score": int(not right)})
    for name in ("full-context-short", "full-context-long", "vague-wrong-answers"):
        save(f"audit-{name}.json", "user_", judged, wrap="detailed_results")
    rows = [f"full-{prompt},{n // 4},{n},{n % 7 / 7}" for prompt in ("short", "long") for n in range(40)]
    (tmp_path / "tidy.csv").write_text("\n".join(["system,conversation,question,f1", *rows]))

    follow("docs/guides/audit-a-published-result.md", tmp_path)
    assert {path.parent.name for path in tmp_path.glob("*/report.html")} == {
        "vendors",
        "prompts",
        "f1",
        "vague",
    }
