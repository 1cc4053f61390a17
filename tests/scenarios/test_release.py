import json
import shutil

import pytest

from harness.canonical import sha256
from harness.deposit import source
from harness.deposit.folder import Deposit
from harness.release import conduct, reviews
from harness.release.observations import collect
from harness.report import render
from tests.support import scenarios as small
from tests.support.servers import says, serve
from verifier import admission

COMPILE = ("release", "deposit", "--reviews", "reviews", "--out", "release")


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walked")
    small.reviewed_run(folder, small.of(small.authored(evidence=["t1", "t2"], incident=True)))
    return folder


@pytest.fixture
def here(walked, tmp_path):
    return shutil.copytree(walked, tmp_path, dirs_exist_ok=True)


def read(path):
    return json.loads(path.read_text())


def test_the_gates_are_printed_with_their_figures(cli, here):
    outcome = cli("release", "deposit")
    assert outcome.code == 0
    assert "known incidents 1 at least 1 ok" in " ".join(outcome.out.split())
    assert "Not admissible" in outcome.out
    assert "not evidence about a language model" in outcome.out


def test_a_rehearsal_is_kept_as_a_failed_bundle_that_no_verifier_admits(cli, here):
    small.edit(here / "reviews/gate-03.json", checks={"a": True, "b": False})
    outcome = cli(*COMPILE)
    assert outcome.code == 1
    assert "a rehearsal is not evidence" in outcome.err
    assert not (here / "release/bundle.json").exists()
    path = here / "release/refused-bundle.json"
    assert read(here / "release/provenance.json")["bundle_sha256"] == sha256(path.read_bytes())
    assert "rehearsal" in admission.admit(path, here / "reviews/identity.json")["reasons"][0]
    bundle = read(path)
    assert bundle["identity"] == read(here / "reviews/identity.json")
    assert [(each["passed"], each["failed"]) for each in bundle["gates"][1:3]] == [(2, 0), (1, 1)]
    assert bundle["gates"][2]["report_sha256"] == sha256((here / "release/reviews/gate-03.json").read_bytes())
    assert bundle["version"] == "general-recall-rehearsal@2"
    assert not admission.assess(bundle | {"version": admission.VERSION_2})["refused"]
    kept = path.read_bytes()
    assert "is never replaced" in cli(*COMPILE).err
    assert path.read_bytes() == kept


def test_blank_forms_do_not_pass_and_filled_ones_are_not_overwritten(cli, here):
    review = (here / "reviews/independence-review.json").read_bytes()
    for name in ("failure-review.json", "gate-11.json"):
        (here / "reviews" / name).unlink()
    assert cli("release", "deposit", "--reviews", "reviews", "--forms").out.count("Wrote") == 2
    assert (here / "reviews/independence-review.json").read_bytes() == review
    failures = read(here / "reviews/failure-review.json")["failures"]
    assert failures["bees/automatic/seeded/sparse"] == "candidates"
    complaints = cli(*COMPILE).err
    for words in (
        "reviewer and findings",
        "is not approved",
        "needs reviewed_at",
        "gate-11.json needs checks",
    ):
        assert words in complaints
    assert not (here / "release").exists()


@pytest.mark.parametrize(
    ("name", "fields", "complaint"),
    [
        ("gate-07.json", None, "gate-07.json: cannot be read"),
        ("independence-review.json", None, "independence-review.json: cannot be read"),
        ("identity.json", None, "identity.json: cannot be read"),
        ("identity.json", {"build_ref": "0" * 40}, "differs from this release in build_ref"),
        ("gate-02.json", {"identity_sha256": "0" * 64}, "differs from this release in identity_sha256"),
        ("gate-02.json", {"gate": 3}, "differs from this release in gate"),
        ("gate-02.json", {"checks": {"a": "yes"}}, "needs checks"),
        ("gate-02.json", {"passed": 9}, "must not have, passed"),
        ("independence-review.json", {"scenarios": []}, "differs from this release in scenarios"),
        ("independence-review.json", {"reviewed_at": "late"}, "before the registration"),
        ("failure-review.json", {"failures": {}}, "differs from this release in failures"),
        ("failure-review.json", {"reviewed_at": "2020-01-01T00:00:00Z"}, "after the last observation"),
        ("failure-review.json", {"reviewed_at": "2999-01-01T00:00:00Z"}, "a past time"),
        ("failure-review.json", {"approved": False}, "is not approved"),
    ],
)
def test_an_unsound_input_writes_nothing(cli, here, name, fields, complaint):
    path = here / "reviews" / name
    if fields is None:
        path.unlink()
    else:
        small.approve(path) if "late" in fields.values() else small.edit(path, **fields)
    outcome = cli(*COMPILE)
    assert (outcome.code, (here / "release").exists()) == (1, False)
    assert complaint in outcome.err


@pytest.mark.parametrize(
    "name", ["reviews/gate-05.json", f"deposit/data/cells/{small.CONTROL}-r01/gold.json"]
)
def test_an_input_that_changes_while_it_is_scored_is_noticed(cli, here, monkeypatch, name):
    assess = admission.assess

    def meanwhile(bundle):
        (here / name).write_bytes((here / name).read_bytes() + b" ")
        return assess(bundle)

    monkeypatch.setattr(admission, "assess", meanwhile)
    assert "changed while the release was compiled" in cli(*COMPILE).err
    assert not (here / "release").exists()


def test_a_deposit_must_verify_and_hold_a_recall_study(cli, here, small_deposit):
    assert "registers no workload.release" in cli("release", small_deposit).err
    assert "inside the deposit" in cli(*COMPILE[:-1], "deposit/release").err
    assert cli("release", "deposit", "--out", "release").code == 2
    (here / f"deposit/data/cells/{small.CONTROL}-r01/gold.json").write_text("{}")
    assert "does not verify" in cli(*COMPILE).err


def test_an_irregular_run_is_named(tmp_path):
    with small.checkout(dirty=True), serve(lambda *_: says("action: abstain", usage=None)) as server:
        data = small.of(small.authored(), controls=[], worker={"model": small.PAID})
        data["workload"]["release"]["maximum_case_usd"] = 0.001
        deposit = Deposit.at(small.run(tmp_path, data, base_url=server.url, smoke=True).root)
    found = [*conduct.irregularities(deposit, source.files() | {"harness/new.py": b""})]
    costs, unpaid = conduct.reconcile(deposit, collect(deposit))
    assert (
        costs["calls"] == len(server.probes + server.requests) == 2 + 6 + 12
    )  # The probe, formations and answers.
    found += unpaid
    words = (
        "smoke run",
        "clean commit",
        "not the one that made",
        "no certain charge",
        "more than once",
        "ceiling",
    )
    assert [word in problem for word, problem in zip(words, found, strict=True)] == [True] * 6


def test_the_report_draws_the_gates(tmp_path):
    files = render(small.run(tmp_path, small.of(small.authored(), figures=[{"kind": "gates"}])))
    drawing = files["figures/1-gates.svg"].decode()
    assert all(
        words in drawing for words in ("rendered recall overall", "≥ 0.95", "fails", "holds", "ehearsal")
    )


def test_there_is_a_subject_for_each_receipt():
    assert [form["gate"] for form in reviews.gate_forms("").values()] == list(admission.schema.RECEIPTS)
