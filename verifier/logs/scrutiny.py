"""Holds each sound log to the rules of conduct, and says afterwards what they could not settle."""

from collections.abc import Iterator

from verifier.faults import explain, some
from verifier.integrity.bag import Bag
from verifier.integrity.launches import GRADED, Attempt
from verifier.integrity.provenance import CORPUS
from verifier.logs import channels, conduct
from verifier.logs.arms import Arm
from verifier.logs.conduct import Faults
from verifier.logs.endings import Ending
from verifier.logs.table import Table
from verifier.logs.worktree import WorkTrees
from verifier.values import Object


class Scrutiny:
    def __init__(self, bag: Bag, protocol: Object) -> None:
        self.findings = bag.findings
        self.trees = WorkTrees()
        self.rules = (
            *(conduct.replies, conduct.results, conduct.openings, conduct.verdicts),
            *(channels.uses, channels.surfacings, channels.traces, channels.renderings),
            self.trees.check,
        )
        self.table: Table | None = None
        if protocol["worker"] is None:
            with self.findings.guard(CORPUS):
                self.table = Table(bag.read(CORPUS + protocol["workload"]["file"]), protocol)
        self.excused: dict[str, list[str]] = {}  # By arm.
        self.discarded: list[str] = []
        self.leaked: list[str] = []

    def check(self, attempt: Attempt, cell: Object, arm: Arm, events: list[Object]) -> None:
        ending = Ending(events, arm)
        for number, fault in self._faults(cell, arm, ending):
            place = f"{attempt.folder}/events.jsonl: line {number}"
            if arm.built_in:
                self.findings.problem(place, fault)
            else:
                self.excused.setdefault(cell["arm"], []).append(f"{place}: {fault}")
        if attempt.state not in GRADED:
            if any(event["type"] == "audit" and event["found"] for event in events):
                self.leaked.append(f"{attempt.cell}.{attempt.number}")
            elif ending.finished():
                self.discarded.append(f"{attempt.cell}.{attempt.number} as {attempt.state}")

    def _faults(self, cell: Object, arm: Arm, ending: Ending) -> Faults:
        events = ending.events
        try:
            yield from ((len(events), f"ends as {ending.state}, but {fault}") for fault in ending.faults())
            for rule in self.rules if ending.state in GRADED else ():
                yield from rule(events, arm)
            for number, event in enumerate(events if self.table else (), 1):
                if self.table and event["type"] == "observation":
                    yield from ((number, fault) for fault in self.table.faults(cell, event))
        except Exception as error:
            yield 1, explain(error)

    def notes(self) -> Iterator[str]:
        if self.leaked:
            yield f"the audit found gold within reach, in attempts that were not graded: {some(self.leaked)}"

    def unchecked(self) -> Iterator[str]:
        if self.discarded:
            yield (
                "attempts that were set aside although the worker had finished and no call had failed, "
                f"on the author's word: {some(self.discarded)}"
            )
        if self.trees.doubted:
            yield f"changes to files that the worker's calls do not settle are as logged: {self.trees.doubted}"
        for name, faults in self.excused.items():
            yield f"arm {name}: only a plug-in could explain {len(faults)} of its events, such as {faults[0]}"
        if self.table and self.table.unread:
            yield f"imported values that were not compared with the table, as it is not plain: {self.table.unread}"
        if self.table and (left := sorted(self.table.rows.keys() - self.table.cited)):
            yield f"lines of the imported table that are in no cell: {some(map(str, left))}"
