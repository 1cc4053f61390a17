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
