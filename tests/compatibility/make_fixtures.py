"""Make format-1.tar.xz. Run it with the Python of a clean checkout of commit 6ae85c0, after `make setup` there."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir
from dataclasses import replace
from itertools import count
from pathlib import Path

import harness

HERE, CHECKOUT = Path(__file__).resolve().parent, Path(harness.__file__).parents[1]
COMMIT = "6ae85c0"
SHIPPED = {
    "decisions-measures.yaml": "studies/decisions-measures.yaml",
    "ledger-measures.yaml": "studies/ledger/measures.yaml",
    "recall-release": "studies/recall-release",
    "library": "corpora/library",
    "payouts": "corpora/chains/payouts",
    "agent_stand_in.py": "tests/support/agent_stand_in.py",
    "mcp_stand_in.py": "tests/support/mcp_stand_in.py",
}
OFFLINE = ["lookup", "questions", "trace", "chain", "scenarios", "ledger", "agent", "mcp"]
REASONING = {
    "openai": {"reasoning_content": "Let me look."},
    "anthropic": {"type": "thinking", "thinking": "Let me look.", "signature": "c2lnbmVk"},
}

sys.path.insert(0, str(CHECKOUT))
# These modules are those of that commit, and need not exist in this one.
# isort: off
from harness.protocol.worker import Profile  # noqa: E402
from harness.workers.reference import Reference  # noqa: E402
from tests.support import servers  # noqa: E402
# isort: on


def python(*arguments, status=0):
    done = subprocess.run([sys.executable, "-B", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, f"{arguments}\n{done.stdout}{done.stderr}"
    return done.stdout


def command(*arguments, status=0):
    return python("-m", "harness", *arguments, status=status)


def freeze_and_run(name, *flags, status=0):
    command("freeze", f"{name}.yaml")
    command("run", f"{name}.yaml", "--no-report", *flags, status=status)


def expect(name, value):
    Path("expected", f"{name}.json").write_text(json.dumps(value, indent=1))


def record(name, deposit):
    """Keep what this commit says of a deposit: its verification, and both of its tables."""
    results = {"verified": json.loads(python("-m", "verifier", deposit, "--json"))}
    for table in ("cells", "claims"):
        lines = command("export", deposit, "--table", table, "--format", "jsonl").splitlines()
        results[table] = [json.loads(line) for line in lines]
    if results["verified"]["mode"] != "imported":
        command("replay", deposit)
    expect(name, results)


def reference_reply(messages, tools):
    reply = Reference(Profile()).complete(messages, tools)
    return replace(reply, usage=replace(reply.usage, estimated=False), served="stand-in-1")


def troubled(wire):
    """The reference worker as a server that reasons and caches. It fails in each way once."""
    requests = count(1)

    def answer(messages, tools):
        number = next(requests)  # The first is the tool probe.
        if number in (2, 3):  # Both attempts at the first cell, which is then lost.
            return servers.error(wire, 400, "This request is not allowed.")
        if number == 5:
            return servers.server_error(wire)
        reply = reference_reply(messages, tools)
        usage = replace(reply.usage, cached=300, cache_write=200, output=reply.usage.output + 7, reasoning=7)
        message = replace(reply.message, reasoning=(REASONING[wire],))
        return replace(reply, message=message, usage=None if number == 7 else usage)

    return answer


def make_served():
    command("freeze", "served.yaml")
    for wire in servers.WIRES:
        prices = {"input": 3.0, "output": 15.0, "cached": 0.3}  # Cache writes have no price.
        profile = {"provider": wire, "name": wire, "prices": prices, "stream": wire == "openai"}
        Path(f"{wire}.profile.yaml").write_text(json.dumps(profile))
        command("freeze", "served.yaml", "--model", f"{wire}.profile.yaml")
        with servers.serve(troubled(wire), wire) as server:
            freeze_and_run(f"served-{wire}", "--base-url", server.url, "--key-env", "NO_KEY", "--max-usd", 5)
        assert not server.refused
    with servers.serve(reference_reply) as server:
        freeze_and_run("judged", "--judge-base-url", server.url, "--judge-key-env", "NO_KEY", "--max-usd", 5)


def make_amended():
    """A blind amendment, a run, and then a later amendment that is applied to a copy."""
    protocol = Path("amended.yaml")
    command("freeze", protocol)
    protocol.write_text(protocol.read_text().replace("repetitions: 2", "repetitions: 3"))
    command("amend", protocol, "--reason", "One more repetition")
    command("run", protocol, "--out", "earlier", "--no-report")
    protocol.write_text(protocol.read_text() + "  added: {measure: decisions, arm: push, baseline: flat}\n")
    review = "--claim", "push-helps", "--finding", "One cell looks odd.", "--response", "It is withdrawn."
    command("amend", protocol, "--reason", "A review", "--out", "earlier", "--withdraw", "push-r02", *review)
    command("run", protocol, "--from", "earlier", "--no-report")
    shutil.rmtree("earlier")


def make_unfinished():
    """What is expected of it comes from a copy that this commit finishes."""
    freeze_and_run("unfinished", "--max-tokens", 20_000, status=1)
    shutil.copytree("deposits/unfinished", "finished")
    command("run", "unfinished.yaml", "--out", "finished", "--no-report")
    record("unfinished", "finished")
    shutil.rmtree("finished")


def make_deposits():
    command("freeze", "decisions.yaml")
    command("run", "decisions.yaml")  # This one keeps its report.
    for name in (*OFFLINE, "plugin-memory"):
        freeze_and_run(name)
    freeze_and_run("plugin-tasks", "--allow-unsandboxed")
    command("run", "questions.yaml", "--smoke", "--no-report")
    columns = "--arm", "system", "--outcome", "solved", "--baseline", "bare", "--pair", "task,seed"
    command("import", "imported.csv", *columns, "--out", "deposits/imported", "--no-report")
    make_served()
    make_amended()
    for deposit in Path("deposits").iterdir():
        record(deposit.name, deposit)
    make_unfinished()


def run_programs():
    for name in ("user_program", "user_admission"):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(f"{name}.py", folder)
            shutil.copy("user_plugins.py", folder)
            with chdir(folder):
                printed = python(f"{name}.py")
        expect(name, json.loads(printed))


def gather_inputs():
    shutil.copytree(HERE / "protocols", ".", dirs_exist_ok=True)
    for path in HERE.glob("user_*.py"):
        shutil.copy(path, ".")
    Path("expected").mkdir()
    Path("shipped").mkdir()
    for name, source in SHIPPED.items():
        copy = shutil.copytree if (CHECKOUT / source).is_dir() else shutil.copy
        copy(CHECKOUT / source, Path("shipped", name))


def pack(archive):
    """One solid stream, so that the source that every deposit repeats is stored once."""
    with tarfile.open(archive, "w:xz", preset=9) as tar:
        for path in sorted(path for path in Path().rglob("*") if path.is_file()):
            member = tarfile.TarInfo(path.as_posix())
            member.size = path.stat().st_size
            tar.addfile(member, io.BytesIO(path.read_bytes()))


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=CHECKOUT, text=True)


if __name__ == "__main__":
    if not git("rev-parse", "HEAD").startswith(COMMIT) or git("status", "--porcelain"):
        sys.exit(f"{CHECKOUT} is not a clean checkout of {COMMIT}; run this with the Python of one")
    with tempfile.TemporaryDirectory() as programs, tempfile.TemporaryDirectory() as work, chdir(work):
        for name, program in {"python3": sys.executable, "git": shutil.which("git")}.items():
            Path(programs, name).symlink_to(program)
        os.environ["PATH"] = programs  # No bubblewrap, as in `make test`.
        os.environ["NO_KEY"] = os.environ["KEY_OF_THE_STAND_IN"] = "none"
        gather_inputs()
        make_deposits()
        run_programs()
        pack(HERE / "format-1.tar.xz")
