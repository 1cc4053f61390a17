"""For `harness plan --rehearse`: both scripted workers' results, and the claims that have no room."""

from collections.abc import Iterator, Mapping

from harness.cli.terminal import REHEARSAL, say, table, warn
from harness.numerals import number
from harness.runner.rehearsing import WORKERS, Rehearsed, rehearse
from harness.runner.study import Study

_LACKS = {
    "no values": "some arm has no value of its measure",
    "ceiling": "every arm is at the top of its measure",
    "floor": "every arm is at the bottom of its measure",
    "tied": "its arms score alike in every repetition",
}
Results = Mapping[str, Mapping[str, Rehearsed]]
"""By worker, and then by claim."""


def show_rehearsals(study: Study) -> None:
    say("\nRehearsing with the reference worker and the diligent worker.\n")
    results = {worker: rehearse(study, worker) for worker in WORKERS}
    table(HEADS, lines(results))
    say(f"Means are in the order of each claim's arms, with its baseline last. {REHEARSAL}")
    for name in study.protocol.claims:
        for lack, words in _LACKS.items():
            if workers := [worker for worker in results if results[worker][name].room.lack == lack]:
                warn(f"Warning: {name} has no room to differ for the {' or '.join(workers)} worker: {words}.")


HEADS = ["claim", *(head for worker in WORKERS for head in (f"{worker}: means", "verdict", "room"))]


def lines(results: Results) -> Iterator[list[str]]:
    for name in next(iter(results.values())):
        yield [name, *(cell for claims in results.values() for cell in _cells(claims[name]))]


def _cells(claim: Rehearsed) -> tuple[str, str, str]:
    means, lack = claim.room.means, claim.room.lack
    has_room = "yes" if len(means) > 1 else "one arm"
    return " / ".join(map(number, means.values())), claim.result["verdict"] or "descriptive", lack or has_room
