"""Checks 10, 11 and 12, made on one attempt's folder at a time, so that only one log is ever in memory."""

from collections import Counter

from verifier.faults import Problem
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.launches import GRADED, LAUNCHES, LaunchedAttempt
from verifier.integrity.lock import LOCK
from verifier.integrity.plan import texts_by_arm
from verifier.logs.arms import LockedArm
from verifier.logs.conduct import ConductChecker
from verifier.logs.events import CellLog, LogReplay
from verifier.logs.reuse import ReusableReplies
from verifier.logs.spend import CallsByCaller
from verifier.numbers.compare import Keyed, differences
from verifier.numbers.derived import Derivation
from verifier.numbers.measures import GradedCell, Grader, Grades
from verifier.numbers.threats.signs import CellSigns, read_signs
from verifier.values import Object, digest

SEAL = "MANIFEST.sha256"
_AS_RECORDED = {
    "grader": "a code grader's verdicts are as recorded: they were counted again, but no code was run",
    "judge": "model-judged verdicts are as recorded: they were counted again, but no model was asked",
}
_TOO_SHORT = "gold values, counted once in each graded cell, that the leak audit passed over as too short"


class AttemptChecker:
    def __init__(self, deposit: OpenDeposit, journal: CallsByCaller) -> None:
        self.deposit, self.bag, self.findings, self.journal = deposit, deposit.bag, deposit.findings, journal
        protocol, texts = deposit.protocol, texts_by_arm(deposit.history.plans[-1])
        self.arms = {name: LockedArm(protocol, name, texts[name]) for name in protocol["arms"]}
        self.grader = Grader(protocol)
        self.derivation = Derivation(protocol)
        self.replies = ReusableReplies(self.derivation.controls)
        self.conduct = ConductChecker(deposit)
        self.deciders: set[str] = set()  # The `by` of every `check` event.
        self.unchecked: Counter[str] = Counter()
        self.signs: dict[str, CellSigns] = {}  # What each graded cell shows, for its claims' threats.

    def check_all(self) -> dict[str, Grades]:
        """The grades of each cell that could be graded again. Controls go first, as other cells draw on them."""
        cells, controls = self.deposit.cells, self.derivation.controls
        ended = [attempt for attempt in self.deposit.launches.attempts if attempt.state is not None]
        grades: dict[str, Grades] = {}
        for attempt in sorted(ended, key=lambda attempt: cells[attempt.cell].arm not in controls):
            log = None
            with self.findings.guard(f"{attempt.folder}/events.jsonl"):
                log = self._read_log(attempt)  # Check 10.
                self.conduct.check(log)  # Check 11.
                self.replies.check(log)
            if attempt.state in GRADED and (graded := self._regrade(attempt, log)):  # Check 12.
                grades[attempt.cell] = graded.grades
                with self.findings.guard(f"{attempt.folder}/events.jsonl"):
                    self.signs[attempt.cell] = read_signs(
                        graded, self.deposit.protocol, cells[attempt.cell].arm
                    )
                    self.unchecked[_TOO_SHORT] += len(_skipped_by_audits(graded.events))
            with self.findings.guard(f"{attempt.folder}/{SEAL}"):
                self._check_seal(attempt)
        self.findings.unchecked += [text for by, text in _AS_RECORDED.items() if by in self.deciders]
        self.findings.unchecked += [f"{text}: {count}" for text, count in self.unchecked.items() if count]
        self.conduct.report()
        return grades

    def _read_log(self, attempt: LaunchedAttempt) -> CellLog:
        cell = self.deposit.cells[attempt.cell]
        log = CellLog(attempt, cell, self.arms[cell.arm], [], self.unchecked)
        calls = self.journal.get((attempt.cell, attempt.number), [])
        LogReplay(log, calls, self.deposit.protocol["format"]).read(self.bag)
        return log

    def _regrade(self, attempt: LaunchedAttempt, log: CellLog | None) -> GradedCell | None:
        folder, gold, graded = attempt.folder, None, None
        with self.findings.guard(f"{folder}/gold.json"):
            gold = self.bag.object(f"{folder}/gold.json")
            if digest(gold) != self.deposit.cells[attempt.cell].gold_sha256:
                raise Problem(f"is not the gold that {LOCK} plans for this cell")
        with self.findings.guard(folder):
            if log is not None and gold is not None:
                self.deciders |= {str(e.get("by")) for e in log.events if e.get("type") == "check"}
                graded = self.grader.grade(log.events, self.derivation.gold_for(log.cell, log.events, gold))
        with self.findings.guard(path := f"{folder}/grades.json"):
            stored = self.bag.object(path)
            if graded:
                grades = graded.grades
                in_force = self.deposit.history.plans[attempt.run["amendments"]]["protocol"]["measures"]
                due = Keyed((name, grades[name]) for name in grades if name in in_force or name in stored)
                self.findings.add(path, (f"the grade {text}" for text in differences(stored, due)))
        return graded

    def _check_seal(self, attempt: LaunchedAttempt) -> None:
        """It comes last, since a file's digest is known once the file has been read."""
        bag, folder, path = self.bag, attempt.folder, f"{attempt.folder}/{SEAL}"
        listed = bag.manifest(path, bag.read(path))
        if bag.digests[path] != attempt.seal:
            self.findings.problem(path, f"its digest is not the attempt's seal in {LAUNCHES}")
        names = {"events.jsonl", "gold.json", "grades.json"} if attempt.state in GRADED else {"events.jsonl"}
        for name in sorted(names | listed.keys()):
            if listed.get(name) != bag.digests.get(f"{folder}/{name}"):
                self.findings.problem(f"{folder}/{name}", f"does not match the sealed {SEAL} beside it")


def _skipped_by_audits(events: list[Object]) -> set[str]:
    return {fact for event in events if event["type"] == "audit" for fact in event.get("skipped", ())}
