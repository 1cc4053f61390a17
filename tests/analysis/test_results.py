import json
import math
import random

import pytest
from pydantic import ValidationError

from harness.analysis.results import analyse
from harness.analysis.rows import CellRow
from harness.methods import METHODS
from harness.protocol.base import FieldError
from harness.protocol.claims import CORNERS, Analysis, Claim, Family, check_claims
from harness.protocol.measures import Measure

LOST = "lost"
AB = {"arm": "a", "baseline": "b"}


def rows_of(data, task=str):
    return [
        CellRow(
            f"{arm}-{r}",
            arm,
            r,
            task(r),
            *(("lost", ("crashed",) * 2, {}) if v == LOST else ("graded", ("completed",), {"y": v})),
        )
        for arm, values in data.items()
        for r, v in enumerate(values, 1)
    ]


def results(claims, data, *, limits=None, rows=None, procedure="holm", **analysis):
    claims = {name: Claim.model_validate({"measure": "y"} | spec) for name, spec in claims.items()}
    return analyse(
        arms=list(data),
        measures={"y": Measure(count={}, range=limits)},
        claims=claims,
        families={"f": Family(procedure=procedure)},
        analysis=Analysis(**analysis),
        rows=rows_of(data) if rows is None else rows,
        statuses=dict.fromkeys(claims, "confirmatory"),
        rehearsal=False,
        intervals="decisive",
    )


def decide(spec, data, **options):
    return results({"it": spec}, data, **options)["claims"][0]


@pytest.mark.parametrize(
    ("expect", "verdict"),
    [("higher", "supported"), ("lower", "contradicted"), ("different", "supported"), (None, None)],
)
def test_the_exact_p_decides_where_there_is_no_interval(expect, verdict):
    found = decide(AB | {"expect": expect}, {"a": [5] * 6, "b": [0] * 6}, limits=[0, 5])
    assert (found["estimate"], found["p"], found["verdict"]) == (5, 2 / 64, verdict)
    assert (found["low"], found["reason"], found["flags"]) == (None, "constant", ["ceiling", "floor"])


def test_an_interval_does_not_overrule_the_exact_p():
    found = decide(AB | {"expect": "higher"}, {"a": [1] * 4 + [0] * 11, "b": [0] * 15})
    assert (found["p"], round(found["low"], 3), found["verdict"]) == (0.125, 0.013, "inconclusive")
    assert found["flags"] == ["p_interval_disagree"]


def test_the_denominator_does_not_shrink_unseen():
    data, spec = (
        {"a": [1] * 80 + [0] * 10 + [LOST] * 10},
        {"arm": "a", "method": "wilson", "expect": "higher", "against": 0.78},
    )
    report = results({"it": spec}, data)
    assert report["flow"]["a"] == {
        **{"planned": 100, "launched": 100, "graded": 90, "lost": 10, "withdrawn": 0, "attempts": 110},
        "states": {"completed": 90, "crashed": 20},
    }
    (found,) = report["claims"]
    assert (found["estimate"], found["bounds"]) == (80 / 90, {"low": 0.8, "high": 0.9})
    assert (found["verdict"], found["flags"]) == ("supported", ["ceiling", "flips", "missing_cells"])
    assert decide(spec, data, missing="lowest_score")["estimate"] == 0.8


def test_losing_one_arms_hardest_cells_is_flagged_and_bounded():
    data = {"a": [4] * 7 + [LOST] * 3, "b": [3] * 9 + [LOST]}
    found = decide(AB | {"expect": "higher"}, data, limits=[0, 5])
    assert (found["n"], found["estimate"], found["bounds"]) == (7, 1, {"low": -0.4, "high": 1.6})
    assert found["flags"] == ["differential_attrition", "flips", "missing_cells"]
    for limits, flag in [(None, "unbounded"), ([0, 3], "out_of_range")]:
        found = decide(AB, data, limits=limits)
        assert found["bounds"] is None
        assert flag in found["flags"]


def test_a_withdrawn_cell_leaves_the_analysis_even_if_it_was_graded():
    rows = [*rows_of({"a": [1, 3]}), CellRow("a-3", "a", 3, "3", "withdrawn", ("completed",), {"y": 99})]
    report = results({"it": {"arm": "a"}}, {"a": []}, rows=rows)
    assert report["summaries"]["a"]["y"] == {"n": 2, "mean": 2, "median": 2, "min": 1, "max": 3}
    assert report["claims"][0]["estimate"] == 2


@pytest.mark.parametrize(
    "spec",
    [
        AB | {"cluster": True},
        AB | {"cluster": True, "method": "welch_t"},
        {"arm": "a", "method": "cluster_mean"},
    ],
)
def test_copying_each_cell_tenfold_does_not_narrow_a_clustered_interval(spec):
    data = {"a": [3, 5, 4, 1, 5, 2], "b": [1, 2, 4, 0, 1, 3]}
    copies = rows_of({arm: values * 10 for arm, values in data.items()}, task=lambda r: str(r % 6))
    once, tenfold = decide(spec, data), decide(spec, data, rows=copies)
    assert (tenfold["low"], tenfold["high"]) == pytest.approx((once["low"], once["high"]))
    assert tenfold["flags"] == ["few_clusters"]
    assert "shared_tasks" in decide(AB, data, rows=copies)["flags"]


def test_the_task_as_unit_keeps_null_coverage_where_the_cell_does_not():
    draw, covered = random.Random(0), {True: 0, False: 0}
    for _ in range(200):
        effects = [draw.gauss(0, 1) for _ in range(8)]
        data = {"a": [effects[r % 8] + draw.gauss(0, 0.3) for r in range(1, 41)], "b": [0] * 40}
        for cluster in covered:
            found = decide(
                AB | {"method": "paired_t", "cluster": cluster},
                data,
                rows=rows_of(data, lambda r: str(r % 8)),
            )
            covered[cluster] += found["low"] < 0 < found["high"]
    assert covered[True] >= 182
    assert covered[False] < 150


def test_best_of_counts_every_arm_and_an_undefined_test_still_counts():
    data = {"b": [0] * 8, "x": [1] * 8, "z": [2] * 8, "y": [2] * 8, "gone": [None] * 8}
    best = {"best_of": ["z", "y", "x"], "baseline": "b", "expect": "higher"}
    alone = decide(best, data)
    assert (alone["arm"], alone["p"], alone["p_adjusted"]) == ("y", 2 / 256, 6 / 256)
    assert decide(best | {"expect": "lower"}, data)["arm"] == "x"
    claims = {
        "best": best | {"family": "f"},
        "gone": {"arm": "gone", "baseline": "b", "family": "f", "expect": "lower"},
    }
    found, gone = results(claims, data)["claims"]
    assert (found["tests"], found["p_adjusted"]) == (4, 8 / 256)
    assert (gone["p_adjusted"], gone["reason"], gone["verdict"]) == (None, "no_data", "inconclusive")


def test_holm_passes_what_bonferroni_does_not():
    data = {"b": [0] * 8, "x": [1] * 8, "y": [1] * 6 + [0] * 2}
    claims = {arm: {"arm": arm, "baseline": "b", "family": "f", "expect": "higher"} for arm in "xy"}
    for procedure, verdict in [("holm", "supported"), ("bonferroni", "inconclusive")]:
        assert results(claims, data, procedure=procedure)["claims"][1]["verdict"] == verdict


@pytest.mark.parametrize(
    ("shift", "margin", "verdict"), [(0, 1, "equivalent"), (0, 0.1, "inconclusive"), (-3, 1, "contradicted")]
)
def test_equivalence(shift, margin, verdict):
    data = {"a": [shift + x for x in (1, 0, -1, 0, 0)] * 3, "b": [0] * 15}
    assert decide(AB | {"expect": "equivalent", "margin": margin}, data)["verdict"] == verdict


def test_the_log_scale_reports_a_ratio_of_geometric_means():
    data = {"a": [100, 400, 300, 50, 70, 900], "b": [200, 3200, 600, 400, 140, 7200]}
    found = decide(AB | {"scale": "log", "expect": "lower"}, data)
    assert (found["estimate"], found["verdict"]) == (pytest.approx(0.25), "supported")
    assert math.sqrt(found["low"] * found["high"]) == pytest.approx(0.25)
    assert found["arms"]["a"]["median"] == 200
    assert decide(AB | {"scale": "log"}, data | {"b": [0] * 6})["reason"] == "not_positive"


def test_binary_claims_give_the_papers_figures():
    data = {arm: [1] * s + [0] * (32 - s) for arm, s in zip(CORNERS, (25, 21, 19, 8), strict=True)}
    for term, figure in [("a", -1.05), ("b", -1.32)]:
        found = decide({"factorial": {arm: arm for arm in CORNERS} | {"term": term}, "expect": "lower"}, data)
        assert (round(found["estimate"], 2), found["verdict"], found["n"]) == (figure, "supported", 128)
    data = {"a": [1] * 21 + [0] * 9, "b": [0] * 6 + [1] * 21 + [0] * 3}
    for method in ("risk_difference", "paired_risk_difference"):
        assert round(decide(AB | {"method": method}, data)["high"], 3) == 0.223
        assert decide(AB | {"method": method}, data | {"a": [1] * 30})["estimate"] == pytest.approx(0.3)
        assert decide(AB | {"method": method}, data | {"a": [2] * 30})["reason"] == "not_binary"


def every_claim():
    for method, kind in METHODS.items():
        spec = {"method": method, "expect": "higher"} | AB
        if kind.design == "one arm":
            spec |= {"baseline": None, "against": 0.5}
        if kind.design == "factorial":
            spec = {"factorial": dict(zip(CORNERS, "abcd", strict=True), term="a_minus_b"), "expect": "lower"}
        if kind.equivalence:
            spec |= {"expect": "equivalent", "margin": 2}
        yield spec
        if not kind.binary and kind.centre == "mean":
            yield spec | {
                "scale": "linear" if kind.needs_range else "log",
                "cluster": not kind.clusters_itself,
            }


def test_no_data_makes_it_raise_and_order_never_matters():
    draw = random.Random(0)
    pools = [
        [0, 1, LOST],
        [None, LOST],
        [1e100, 5e-324, 1],
        [1 / 3, 2, None],
        [-1e100, 0, math.inf, math.nan, 10**400],
    ]
    for pool in pools * 8:
        data = {arm: draw.choices(pool, k=draw.choice([0, 1, 2, 7, 7, 7])) for arm in "abcd"}
        rows = rows_of(data, lambda r: str(r % 3))
        options = {
            "limits": draw.choice([None, [0, 1]]),
            "missing": draw.choice(["complete_pairs", "lowest_score"]),
        }
        claims = {
            str(i): spec
            for i, spec in enumerate(every_claim())
            if options["limits"] or spec.get("method") != "tost_bounded"
        }
        report = results(claims, data, rows=rows, **options)
        again = results(dict(reversed(claims.items())), data, rows=draw.sample(rows, len(rows)), **options)
        assert json.dumps(report, allow_nan=False) == json.dumps(again)
        for found in report["claims"]:
            assert bool(found["reason"]) == (None in (found["estimate"], found["low"], found["high"]))
            assert (
                found["estimate"] is not None
                or found["verdict"] == "inconclusive"
                or found["reason"] == "overflow"
            )


def test_a_dumped_claim_reads_back_the_same():
    for spec in every_claim():
        claim = Claim.model_validate({"measure": "y"} | spec)
        assert Claim.model_validate(claim.model_dump(mode="json")) == claim


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({}, "exactly one of arm"),
        ({"arm": "a", "baseline": "a"}, "a second time"),
        (AB | {"method": "signflip"}, "did you mean sign_flip"),
        ({"arm": "a", "method": "welch_t"}, "add a baseline"),
        ({"arm": "a", "expect": "higher"}, "nothing to compare with"),
        ({"arm": "a", "family": "f"}, "no p-value"),
        (AB | {"expect": "equivalent"}, "needs a margin"),
        (AB | {"expect": "equivalent", "margin": 0.2, "scale": "log"}, "above 1"),
        (AB | {"method": "permutation", "cluster": True, "weight": "cell"}, "use a t method"),
        (AB | {"weight": "cell"}, "only with cluster"),
        ({"best_of": ["a", "c"], "baseline": "b"}, "higher or lower"),
    ],
)
def test_a_wrong_claim_gets_a_remedy(spec, message):
    with pytest.raises(ValidationError, match=message):
        Claim.model_validate({"measure": "y"} | spec)


def test_a_claim_naming_no_arm_is_blamed_in_place():
    claim = Claim(measure="y", best_of=["pull", "psuh"], baseline="bare", expect="higher")
    with pytest.raises(FieldError, match="did you mean push") as caught:
        check_claims({"it": claim}, {}, {"y": Measure(count={})}, ["bare", "pull", "push"])
    assert caught.value.path == ("claims", "it", "best_of", 1)
