"""Rehearse shipped studies with both scripted workers, and write the table at the end of each one's README.

python -m benchmarks.rooms [STUDY …]
"""

import sys
from pathlib import Path

from harness.cli.rehearsal import HEADS, lines
from harness.protocol.shipped import ROOT, shipped
from harness.runner.freezing import frozen
from harness.runner.rehearsing import WORKERS, rehearse

HEADING = "## Rehearsals\n"
SECTION = """\
## Rehearsals

From `harness plan {study} --rehearse`. These are [scripted workers](../../docs/reference/rehearsal.md),
and **not evidence about a language model**. Means are in the order of each claim's arms, with its baseline last.

{table}"""


def readme(study: str) -> Path:
    return ROOT / "studies" / study / "README.md"


def section(study: str) -> str:
    results = {worker: rehearse(frozen(study).study, worker) for worker in WORKERS}
    rows = [[head.capitalize() for head in HEADS], ["---"] * len(HEADS)]
    rows += [[f"`{claim}`", *cells] for claim, *cells in lines(results)]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return SECTION.format(study=study, table=table)


def main() -> None:
    for study in sys.argv[1:] or shipped():
        prose = readme(study).read_text().partition(HEADING)[0].rstrip()
        readme(study).write_text(f"{prose}\n\n{section(study)}")
        print(readme(study), flush=True)


if __name__ == "__main__":
    main()
