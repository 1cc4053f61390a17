"""Each attempt's folder, one at a time: its seal, its events, its gold and its grades."""

from dataclasses import dataclass

from verifier.faults import Fault
from verifier.integrity.bag import Bag
from verifier.integrity.launches import GRADED, LAUNCHES, Attempt, Launches
from verifier.integrity.lock import LOCK, History
from verifier.logs.arms import Arm
from verifier.logs.events import read_events
from verifier.logs.reuse import Loans
from verifier.logs.scrutiny import Scrutiny
from verifier.logs.spend import Journal
from verifier.numbers.compare import Keyed, differences
from verifier.numbers.derived import Derivation
from verifier.numbers.measures import Grades, compile_measures
from verifier.values import Object, digest

SEAL = "MANIFEST.sha256"
_RECORDED = {
    "grader": "a code grader's verdicts are as recorded: they were counted again, but no code was run",
    "judge": "model-judged verdicts are as recorded: they were counted again, but no model was asked",
}


def grade_cells(
    bag: Bag, history: History, cells: dict[str, Object], launches: Launches, journal: Journal
) -> tuple[dict[str, Grades], Keyed]:
    """Check every attempt. Returns the grades of each cell that could be graded again, and the derived sets."""
    checker = _Checker(bag, history, journal)
    grades: dict[str, Grades] = {}
    controls = checker.derivation.controls
    for attempt in sorted(launches.attempts, key=lambda attempt: cells[attempt.cell]["arm"] not in controls):
        if attempt.state is not None:
            with bag.findings.guard(attempt.folder):
                if (found := checker.check(attempt, cells[attempt.cell])) is not None:
                    grades[attempt.cell] = found
    bag.findings.unchecked += [text for by, text in _RECORDED.items() if by in checker.deciders]
    bag.findings.unchecked += checker.scrutiny.unchecked()
    bag.findings.notes += checker.scrutiny.notes()
    for name, arm in checker.arms.items():
        if counts := ", ".join(f"{what}: {count}" for what, count in sorted((+arm.unbound).items())):
            bag.findings.unchecked.append(
                f"arm {name}: its agent wrote text that is not in the lock ({counts})"
            )
    return grades, checker.derivation.sets()


@dataclass
class _Checker:
    bag: Bag
    history: History
    journal: Journal

    def __post_init__(self) -> None:
        plan = self.history.plan
        self.arms = {name: Arm(plan, name) for name in plan["protocol"]["arms"]}
        self.grade = compile_measures(plan["protocol"]["measures"])
        self.derivation = Derivation(plan["protocol"])
        self.loans = Loans(self.derivation.controls)
        self.scrutiny = Scrutiny(self.bag, plan["protocol"])
        self.deciders: set[str] = set()

    def check(self, attempt: Attempt, cell: Object) -> Grades | None:
        findings, folder = self.bag.findings, attempt.folder
        events = gold = grades = None
        with findings.guard(f"{folder}/events.jsonl"):
            calls = self.journal.get((attempt.cell, attempt.number), [])
            arm = self.arms[cell["arm"]]
            events = read_events(self.bag, attempt, cell, arm, calls)
            self.scrutiny.check(attempt, cell, arm, events)
            self.loans.check(cell, events, attempt.state in GRADED)
        if attempt.state in GRADED:
            with findings.guard(f"{folder}/gold.json"):
                gold = self.bag.object(f"{folder}/gold.json")
                if digest(gold) != cell["gold_sha256"]:
                    raise Fault(f"is not the gold that {LOCK} plans for this cell")
            with findings.guard(folder):
                if events is not None and gold is not None:
                    self.deciders |= {str(e.get("by")) for e in events if e.get("type") == "check"}
                    grades = self.grade(events, self.derivation.gold_for(cell, events, gold))
            with findings.guard(f"{folder}/grades.json"):
                self._compare_grades(attempt, grades)
        with findings.guard(f"{folder}/{SEAL}"):
            self._check_seal(attempt)
        return grades

    def _compare_grades(self, attempt: Attempt, grades: Grades | None) -> None:
        path = f"{attempt.folder}/grades.json"
        stored = self.bag.object(path)
        if grades is not None:
            in_force = self.history.plans[attempt.run["amendments"]]["protocol"]["measures"]
            due = Keyed({name: value for name, value in grades.items() if name in in_force or name in stored})
            for difference in differences(stored, due):
                self.bag.findings.problem(path, f"the grade {difference}")

    def _check_seal(self, attempt: Attempt) -> None:
        bag, path = self.bag, f"{attempt.folder}/{SEAL}"
        listed = bag.manifest(path, bag.read(path))
        if bag.digests[path] != attempt.seal:
            bag.findings.problem(path, f"its digest is not the attempt's seal in {LAUNCHES}")
        names = {"events.jsonl", "gold.json", "grades.json"} if attempt.state in GRADED else {"events.jsonl"}
        for name in sorted(names | listed.keys()):
            if listed.get(name) != bag.digests.get(f"{attempt.folder}/{name}"):
                bag.findings.problem(
                    f"{attempt.folder}/{name}", f"does not match the sealed {SEAL} beside it"
                )
