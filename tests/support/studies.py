"""Small protocols, and the two commands as a user runs them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

import harness

SMALL = """
name: small
title: A small study
seed: small
repetitions: 4
workload:
  kind: decisions
  corpus: {seed: small, services: 6, rules: 6, notes: 8, background: 2}
arms:
  bare: bare
  push: push
  recommend: [push, {kind: recommend, standout: 1}]
measures:
  decisions: {match: decisions, where: {type: file}, range: [0, 5]}
  rule_facts: {match: rules, where: {type: file}, range: [0, 2]}
  tokens: {sum: tokens, where: {type: usage}}
families:
  main: {procedure: holm}
claims:
  push-helps: {measure: decisions, arm: push, baseline: bare, expect: higher, family: main}
  rules-arrive: {measure: rule_facts, arm: recommend, baseline: push, expect: higher, family: main}
  price: {measure: tokens, arm: push, baseline: bare, scale: log, role: exploratory}
"""


def write_protocol(folder, **fields):
    """The small protocol, with some top-level fields replaced."""
    path = Path(folder) / "small.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(SMALL) | fields, sort_keys=False))
    return path


def frozen_protocol(folder, **fields):
    path = write_protocol(folder, **fields)
    harness.freeze(path, replace=True)
    return path


def run_small(folder, **fields):
    """Freeze and run the small protocol in this process. Returns the deposit."""
    return harness.run(frozen_protocol(folder, **fields), Path(folder) / "deposit", report=False)


def command(program, *arguments, cwd=None, env=None):
    """Run `harness` or `verifier` in a process of its own."""
    return subprocess.run(
        [sys.executable, "-m", program, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | (env or {}),
        timeout=900,
    )


def events(deposit, cell, type=None):
    lines = (deposit.data / "cells" / cell / "events.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if type in (None, event["type"])]


def mean(deposit, arm, measure):
    return deposit.results["summaries"][arm][measure]["mean"]
