"""`harness plan` simulates the real test, from stated assumptions or from a pilot."""

import re

import pytest
from scipy.stats import binom

import harness
from harness.analysis.power import outlooks
from harness.analysis.simulation import Simulation
from harness.analysis.sources import Design, stated_rates, stated_scores
from harness.protocol.claims import Analysis, Claim
from harness.protocol.measures import Measure
from tests.support.benchmarks import change, locomo, study

PAIR = {"measure": "y", "arm": "a", "baseline": "b", "expect": "higher"}


def test_ties_lower_the_power_to_that_of_the_sign_test():
    """Differences of 0 or 1, half of each, have a mean and an sd of 0.5. Six that are 1 decide the claim."""
    claim = Claim(**PAIR)
    tied, smooth = (
        Simulation(claim, stated_scores(claim, Design(), 0.5, 0.5, 5, whole), Analysis())
        for whole in (True, False)
    )
    assert tied.at(12).power == pytest.approx(binom.sf(5, 12, 0.5), abs=0.05)
    assert smooth.at(12).power > 0.8


def test_it_solves_for_the_textbook_sample_size():
    claim = Claim(**PAIR, method="paired_t")
    simulation = Simulation(claim, stated_scores(claim, Design(), 0.5, 1, 99, whole=False), Analysis())
    assert simulation.repetitions_for(0.8, 1000) == pytest.approx(34, abs=3)
    assert (
        simulation._replace(source=stated_scores(claim, Design(), 0, 1, 99, False)).repetitions_for(0.8, 8)
        is None
    )


def test_looks_save_repetitions_and_cost_little_power():
    claim = Claim(**PAIR, method="paired_risk_difference")
    fixed = Simulation(claim, stated_rates(claim, Design(), [0.8, 0.5]), Analysis())
    once, often = fixed.at(150), fixed._replace(fractions=(0.2, 0.4, 0.6, 0.8, 1)).at(150)
    assert once.repetitions == 150 and often.repetitions < 100 and often.power >= once.power - 0.02


def test_a_pilot_gives_the_repetitions_and_the_money(cli, tmp_path):
    path = study(
        locomo(tmp_path, conversations=3), arms={"full": None}, claims={"full-differs-from-bm25": None}
    )
    pilot = harness.run(path, tmp_path / "pilot", report=False)
    said = cli("plan", path, "--pilot", pilot.root, "--power", 0.8).out
    assert "over 10,000" in said and "add tasks" in said, "three conversations can decide nothing"
    claim = {
        "measure": "judged",
        "arm": "bm25",
        "baseline": "none",
        "method": "paired_risk_difference",
        "expect": "higher",
    }
    change(path, claims={"bm25-beats-none": claim})
    said = cli("plan", path, "--pilot", pilot.root, "--power", 0.8).out
    repetitions, tokens = re.search(r"(\d+) repetitions would cost ([\d,]+) tokens", said).groups()
    assert int(repetitions) == 6, (
        "every pair of the pilot goes one way, and six such are the fewest that decide"
    )
    spent = sum(entry["tokens"] for entry in pilot.journal() if entry["type"] == "settle")
    assert int(tokens.replace(",", "")) == pytest.approx(spent / 2, rel=0.01)


def test_counting_each_task_once_does_not_raise_the_planned_power():
    measures = {"y": Measure(count={}, range=[0, 1])}
    by_cell, by_task = (
        outlooks(
            {
                "it": Claim(
                    **PAIR, method="paired_risk_difference", cluster=cluster, assume={"rates": [0.9, 0.5]}
                )
            },
            {},
            measures,
            Analysis(),
            {"a": 30, "b": 30},
            10,
        )["it"].power
        for cluster in (False, True)
    )
    assert by_task < by_cell
