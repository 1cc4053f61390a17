import subprocess
import sys

from harness.protocol.parts import BUILT_IN
from harness.rehearsal import DILIGENT_SKILLS, SKILLS
from harness.report.transcript import STORIES
from verifier.logs import arms


def test_the_verifier_knows_every_built_in_part():
    """It checks an arm with a part that it does not know less strictly, as a plug-in's."""
    assert BUILT_IN["workload"].keys() == arms._WORKLOADS - {"table"}
    assert BUILT_IN["channel"].keys() == arms._CHANNELS
    assert BUILT_IN["agent"].keys() == {*arms._AGENTS}


def test_no_part_or_skill_loads_matplotlib():
    """Figures lie beside their workloads, and a run that draws nothing must not pay for them."""
    names = [
        *SKILLS,
        *DILIGENT_SKILLS,
        *STORIES.values(),
        *(name for group in BUILT_IN.values() for name in group.values()),
    ]
    code = "import pkgutil, sys; list(map(pkgutil.resolve_name, sys.argv[1:])); print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, *names], text=True) == "False\n"
