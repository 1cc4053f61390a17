"""A user's program, written against commit 6ae85c0. Never edit it to suit a later release.

It works in the current folder, beside user_plugins.py, and prints what it saw as one JSON object.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import harness
import verifier

PROTOCOL = """\
name: mine
seed: mine
repetitions: 2
workload:
  kind: lookup
  corpus: {seed: shop, services: 3, rules: 0, notes: 0, background: 0}
arms:
  flat: [{kind: flat_file, delivery: inline}]
  pinned: [{kind: pins, most: 1}]
measures:
  stated: {find: decisions, where: {type: message, origin: model}, range: [0, 1]}
  tokens: {sum: tokens, where: {type: usage}}
claims:
  price: {measure: tokens, arm: pinned, baseline: flat, expect: lower}
"""
TABLE = """\
system;task;seed;split;score
bare;a;1;test;0,5
bare;a;1;test;1,5
bare;b;1;test;2,0
bare;b;1;train;9,0
memory;a;1;test;3,5
memory;b;1;test;4,0
"""
ESTIMATES = {
    "mean": {"values": [1, 2, 4], "level": 0.9},
    "median": {"values": [1, 2, 4, 8, 16, 32, 64]},
    "wilson": {"successes": 8, "n": 32},
    "cluster_mean": {"values": [1, 2, 4, 8], "clusters": ["a", "a", "b", "c"]},
    "paired_t": (PAIRS := {"a": [3, 5, 4, 6], "b": [1, 2, 4, 2]}),
    "paired_normal": PAIRS,
    "tost_paired": PAIRS | {"margin": 5},
    "welch_t": PAIRS,
    "sign_flip": PAIRS,
    "permutation": PAIRS,
    "risk_difference": {"a_successes": 8, "a_n": 10, "b_successes": 3, "b_n": 12},
    "paired_risk_difference": {"both": 4, "a_only": 6, "b_only": 1, "neither": 3},
    "factorial_log_odds": {"neither": [7, 9], "a_only": [5, 9], "b_only": [4, 9], "both": [1, 9]},
    "adjust": {"p": [0.01, 0.04, 0.03], "procedure": "holm"},
    "power_fisher": {"p_a": 0.8, "p_b": 0.3, "n": 10, "alpha": 0.05},
}


class Shrugs(BaseHTTPRequestHandler):
    """A chat-completions server with one reply."""

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        choice = {"message": {"role": "assistant", "content": "Who knows?"}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 200, "completion_tokens": 3}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"model": "shrugs", "choices": [choice], "usage": usage}).encode())

    def log_message(self, *_):
        pass


def install_entry_point():
    """Give the channel the short name `pins`, as an installed package would."""
    info = Path("pins-1.dist-info")
    info.mkdir()
    (info / "METADATA").write_text("Name: pins\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[prereg_harness.channels]\npins = user_plugins:Pinned\n")


def raises(kind, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except kind:
        return True
    return False


def described(deposit):
    study, checked = harness.load(deposit.root), verifier.verify(deposit.root)
    fields = ("ok", "refused", "study", "mode", "rehearsal", "cells", "summaries", "claims", "problems")
    return {
        "root": deposit.root.as_posix(),
        "cells": json.loads(study.cells.to_json(orient="records")),
        "claims": json.loads(study.claims.to_json(orient="records")),
        "verified": {field: checked[field] for field in fields},
    }


def rehearse():
    Path("mine.yaml").write_text("format: 1\n" + PROTOCOL)
    seen = {
        "missing file": raises(harness.BadInput, harness.freeze, "absent.yaml"),
        "not frozen": raises(harness.Refused, harness.run, "mine.yaml"),
    }
    harness.freeze("mine.yaml")
    harness.freeze("mine.yaml", model=None, replace=True)
    seen["smoke"] = described(harness.run("mine.yaml", smoke=True, report=False))
    seen["capped"] = raises(harness.Refused, harness.run, "mine.yaml", "deposits/mine", max_tokens=1)
    deposit = harness.run("mine.yaml", "deposits/mine", jobs=4, cluster=None, report=False)
    seen["study"] = described(deposit)

    study = harness.load("deposits/mine")
    seen["means"] = study.cells.groupby("arm")["stated"].mean().to_dict()
    seen["said"] = [event["content"] for event in study.events("pinned-r01") if event["type"] == "message"]

    lock = json.loads(Path("mine.lock.json").read_text())["digest"]
    checked = verifier.verify("deposits/mine", expect=lock, signers=None, tsa_roots=None)
    seen["registration"] = {
        field: checked[field] for field in ("ok", "lock", "registered", "flow", "derived")
    }
    seen["kinds"] = {field: type(checked[field]).__name__ for field in ("digest", "unchecked", "notes")}
    seen["another registration"] = verifier.verify("deposits/mine", expect="0" * 64)["ok"]
    return seen


def amend():
    finding = ("price", "One cell looks odd.", "It is withdrawn.")
    keywords = {"code": True, "withdraw": ["flat-r02"], "findings": [finding]}
    harness.amend("mine.yaml", reason="A review", out=Path("deposits/mine"), **keywords)
    return described(harness.run("mine.yaml", out="amended", carry_on_from="deposits/mine", report=False))


def replicate():
    Path("model.yaml").write_text("provider: openai\nname: shrugs\nprices: {input: 1.0, output: 2.0}\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), Shrugs) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        deposit = harness.run(
            "mine.yaml",
            "replication",
            model="model.yaml",
            base_url=f"http://127.0.0.1:{server.server_port}/v1",
            key_env="KEY_OF_THE_STAND_IN",
            judge_base_url=None,
            judge_key_env=None,
            max_usd=1.0,
            allow_unsandboxed=False,
            report=False,
        )
        server.shutdown()
    return described(deposit)


def leave_out_the_format():
    """A new protocol with no `format` takes the newest, so only that it runs and verifies is kept."""
    Path("newest.yaml").write_text(PROTOCOL)
    harness.freeze("newest.yaml")
    return verifier.verify(harness.run("newest.yaml", "newest", report=False).root)["cells"]


def import_table():
    Path("runs.csv").write_text(TABLE, encoding="utf-16")
    notes = []
    deposit = harness.import_table(
        "runs.csv",
        "deposits/runs",
        arm="system",
        outcome="score",
        baseline="bare",
        pair="task,seed",
        cluster="task",
        where="split=test",
        combine="mean",
        decimal=",",
        encoding="utf-16",
        report=False,
        note=notes.append,
    )
    return described(deposit) | {"was noted": bool(notes)}


def estimate(program):
    seen = {method: program.estimate(method, **given) for method, given in ESTIMATES.items()}
    return seen | {"impossible": raises(ValueError, program.estimate, "wilson", successes=3, n=2)}


if __name__ == "__main__":
    install_entry_point()
    seen = {
        "names": {name: callable(getattr(harness, name)) for name in harness.__all__},
        "verifier's names": {name: callable(getattr(verifier, name)) for name in verifier.__all__},
        "rehearsal": rehearse(),
        "replication": replicate(),
        "amended": amend(),
        "no format": leave_out_the_format(),
        "imported": import_table(),
        "estimates": estimate(harness),
        "verifier's estimates": estimate(verifier),
    }
    print(json.dumps(seen))
