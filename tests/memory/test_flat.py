import pytest

import harness
from tests.support.studies import frozen_protocol


def test_a_file_in_the_way_stops_the_run_rather_than_withhold_the_knowledge(tmp_path):
    arms = {"flat": [{"kind": "flat_file", "path": "README.md"}]}
    path = frozen_protocol(tmp_path, arms=arms, repetitions=1, claims={}, families={})
    with pytest.raises(harness.Refused, match=r"already has README\.md.*another `path`"):
        harness.run(path, tmp_path / "out", report=False)
