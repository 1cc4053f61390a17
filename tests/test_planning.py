import pytest

from harness.runner import freezing, outlook
from tests.support.studies import write_protocol


def test_pairing_arms_that_get_other_tasks_earns_a_warning(tmp_path):
    other = {"channels": ["push"], "workload": {"corpus": {"seed": "other", "services": 6}}}
    study, _ = freezing.load(
        write_protocol(tmp_path, arms={"bare": other, "push": "push", "recommend": "push"})
    )
    warned = [
        each.split(":")[0] for each in outlook.warnings(study, list(study.cells())) if "pairs arms" in each
    ]
    assert warned == ["push-helps", "price"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "match: decisions",
            "match: Decisions",
            "group Decisions, which no cell's gold has; did you mean decisions?",
        ),
        ("type: file", "path: {gold: files}", "var files, which no cell's gold has; did you mean file?"),
        ("kind: decisions", "kind: decisions\n  prompt: Do $ticket.", "it must hold $file"),
    ],
)
def test_a_study_that_could_measure_nothing_does_not_freeze(cli, tmp_path, old, new, message):
    path = write_protocol(tmp_path)
    path.write_text(path.read_text().replace(old, new, 1))
    outcome = cli("freeze", path)
    assert (outcome.code, path.with_suffix(".lock.json").exists()) == (2, False)
    assert message in outcome.err
