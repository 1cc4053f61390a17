"""The page's numbers are held to the verifier's own results."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verifier
from harness.deposit.folder import Deposit
from harness.numerals import number, p_value
from tests.verifier.forger import assert_names, rebag
from verifier.report import numbers as report

BOUND = re.compile(r'<span data-ref="([^"]*)">([^<]*)</span>')


@pytest.fixture(scope="module")
def result(reported):
    found = verifier.verify(reported.root)
    assert found["problems"] == []
    return found


@pytest.fixture
def stated(reported):
    return Deposit(reported.root).results


@pytest.fixture
def paper(page):
    return page[: page.index("</main>")]


def test_one_edited_number_fails_with_the_manifests_rewritten(copy, page):
    edited = re.sub(r'(data-ref="claims/helps/estimate">)[^<]*', r"\g<1>4.99", page)
    (copy.root / "report.html").write_text(edited, "utf-8")
    rebag(copy.root)
    assert_names(verifier.verify(copy.root), "report.html", "claims/helps/estimate", "4.99")


def test_no_bound_value_can_be_edited_or_unbound(paper, result, stated):
    spans = list(BOUND.finditer(paper))
    assert len(spans) > 60 and not list(report.problems(paper, result, stated))
    assert {"rehearsal", "digest", "claims/thinned/bounds/low"} <= {span[1] for span in spans}
    for span in spans:
        pointer, text = span.groups()
        nudged = text[:-1] + (str((int(text[-1]) + 1) % 10) if text[-1].isdigit() else "7")
        for forged in (f'<span data-ref="{pointer}">{nudged}</span>', text, f"<!--{span[0]}-->"):
            assert list(
                report.problems(paper[: span.start()] + forged + paper[span.end() :], result, stated)
            ), forged


@pytest.mark.parametrize(
    ("added", "fault"),
    [
        ('<span data-ref="flow/bare/graded">5</span>', "recomputed as '4'"),
        ('<span data-ref="flow/bare/graded">4<b>0</b></span>', "not around plain text"),
        ('<span data-ref="claims/invented/estimate">1.00</span>', "not among the results"),
        ('<p data-claim="cheap"><span data-ref="claims/helps/n">4</span>', "under another claim"),
    ],
)
def test_an_added_value_is_checked_too(paper, result, stated, added, fault):
    (found,) = report.problems(paper + added, result, stated)
    assert fault in found


def test_claims_json_settles_a_tie_and_nothing_more(paper, result, stated):
    claim = next(entry for entry in stated["claims"] if entry["id"] == "helps")
    assert claim["p"] == 0.125
    rounded_up = paper.replace('helps/p">0.12<', 'helps/p">0.13<')
    for p, accepted in (0.125, False), (0.125 + 1e-12, True), (0.13, False):
        claim["p"] = p
        assert any(report.problems(rounded_up, result, stated)) != accepted


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.floats(-1e15, 1e15)
    | st.floats(0, 0.06)
    | st.sampled_from([-1e-12, 999.995, 0.01, 0.0495, 0.0505, 1e-4])
)
def test_both_programs_write_numbers_alike(value):
    assert report._written(("low",), value) == number(value)
    assert report._written(("p",), value) == p_value(value)
