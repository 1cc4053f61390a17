import shutil

import pytest

import harness
from harness.deposit.folder import Deposit
from harness.report import render
from harness.runner.finishing import put_report
from tests.support.studies import frozen_protocol, write_protocol

HOSTILE = "</script><img src=x onerror=alert(1)> $\\frac{$ |`*\x1b[31m\u202e 漢字 \uffff"
ARM = "<b>$x_$</b>/%"


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """A rehearsal with a report: hostile names, a withdrawn cell, a review finding and a post hoc claim."""
    folder = tmp_path_factory.mktemp("reported")
    claim = {"measure": "decisions", "arm": ARM, "baseline": "bare", "expect": "higher"}
    fields = {
        "title": HOSTILE,
        "arms": {"bare": "bare", ARM: "push", "recommend": ["push", {"kind": "recommend", "standout": 1}]},
        "measures": {
            "decisions": {"match": "decisions", "where": {"type": "file"}, "range": [0, 5], "label": HOSTILE},
            "tokens": {"sum": "tokens", "where": {"type": "usage"}},
        },
        "claims": {
            "helps": claim | {"statement": HOSTILE, "family": "main"},
            "cheap": claim | {"measure": "tokens", "expect": "lower", "scale": "log", "family": "main"},
            "looks": {"measure": "tokens", "arm": "bare", "role": "exploratory"},
            "thinned": claim | {"arm": "recommend"},
        },
        "published": [{"credit": HOSTILE, "url": "javascript:alert(1)", "results": ["Theirs was 9.99."]}],
        "prior_runs": [{"note": "To choose the cutoff.", "cells": 3}],
    }
    path = frozen_protocol(folder, **fields)
    first = harness.run(path, folder / "first", report=False)
    write_protocol(folder, **fields, question="Does it help?")
    findings = [("helps", "The baseline is weak.", "Agreed.")]
    harness.amend(path, "After review", out=first.root, withdraw=["recommend-r01"], findings=findings)
    deposit = harness.run(path, folder / "deposit", carry_on_from=first.root, report=False)
    put_report(deposit, render(deposit))
    return deposit


@pytest.fixture
def page(reported):
    return (reported.root / "report.html").read_text("utf-8")


@pytest.fixture
def copy(reported, tmp_path):
    return Deposit(shutil.copytree(reported.root, tmp_path / "copy"))


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing is most of a report's time."""
    monkeypatch.setattr("harness.report.figures.plates", lambda _: [])
