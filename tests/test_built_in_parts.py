from harness.protocol.parts import BUILT_IN
from verifier.logs import arms


def test_the_verifier_knows_every_built_in_part():
    """It checks an arm with a part that it does not know less strictly, as a plug-in's."""
    assert BUILT_IN["workload"].keys() == arms._WORKLOADS - {"table"}
    assert BUILT_IN["channel"].keys() == arms._CHANNELS
