"""Checks 10, 11 and 12, made on one attempt's folder at a time, so that only one log is ever in memory."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from verifier.faults import Problem, quote
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.launches import GRADED, LAUNCHES, LaunchedAttempt
from verifier.integrity.lock import LOCK
from verifier.integrity.plan import texts_by_arm
from verifier.integrity.provenance import CORPUS
from verifier.logs import auxiliary
from verifier.logs.arms import LockedArm, Stores
from verifier.logs.conduct import ConductChecker
from verifier.logs.events import Breaches, CellLog, LogReplay
from verifier.logs.ingests import IngestChecker
from verifier.logs.reuse import ReusableReplies
from verifier.logs.spend import CallsByCaller
from verifier.logs.stored import StoredTexts
from verifier.numbers.auxiliary import TrialCounts
from verifier.numbers.compare import Keyed, differences
from verifier.numbers.derived import Derivation
from verifier.numbers.measures import Grader, Grades
from verifier.numbers.threats.signs import CellSigns, read_signs
from verifier.values import Object, digest, parse_object, remembered

SEAL = "MANIFEST.sha256"
_AS_RECORDED = {
    "grader": "a code grader's verdicts are as recorded: they were counted again, but no code was run",
    "judge": "model-judged verdicts are as recorded: they were counted again, but no model was asked",
}
_TOO_SHORT = "gold values, counted once in each graded cell, that the leak audit passed over as too short"
_SEARCHES = "what a memory system's search returned, and its sources, are as recorded: no system was run"
_TRIALS = "the answers on which a judge was tried, and the kind of each, are as recorded"


class Origin(NamedTuple):
    """What is kept of a graded cell until its verdicts have been checked."""

    id: str
    answer: str
    gold: Object  # As its measures read it, with any derived sets.


class AttemptChecker:
    def __init__(self, deposit: OpenDeposit, journal: CallsByCaller) -> None:
        self.deposit, self.bag, self.findings, self.journal = deposit, deposit.bag, deposit.findings, journal
        protocol, plan = deposit.protocol, deposit.history.plans[-1]
        texts = texts_by_arm(plan)
        stores: Stores = {}
        self.arms = {
            name: LockedArm(plan, name, texts[name], self._read_corpus, stores) for name in protocol["arms"]
        }
        self.grader = Grader(protocol)
        self.derivation = Derivation(protocol)
        self.replies = ReusableReplies(self.derivation.controls)
        self.conduct = ConductChecker(deposit)
        self.ingests = IngestChecker(deposit.auxiliary, protocol)
        self.stored = StoredTexts(deposit.bag, deposit.history.plans[-1]["corpus"])
        self.deciders: set[str] = set()  # The `by` of every `check` event.
        self.unchecked: Counter[str] = Counter()
        self.grades: dict[str, Grades] = {}  # Of each planned cell, with those that its verdicts give.
        self.signs: dict[str, CellSigns] = {}  # What each graded cell shows, for its claims' threats.
        self.trials: dict[str, TrialCounts] = {}  # By the id of each graded trial.
        self._origin: Origin | None = None

    def check_all(self) -> dict[str, Grades]:
        """The grades of each cell that could be graded again."""
        for name in self._cells_in_order():
            for attempt in self.deposit.launches.by_cell.get(name, ()):
                if attempt.state is not None:
                    self._check_attempt(attempt)
        self._report_unchecked()
        return self.grades

    def _read_corpus(self, name: str) -> bytes:
        if name not in self.deposit.history.plans[-1]["corpus"]:
            raise Problem(f"its arm's store, {quote(name)}, is not in the plan's corpus")
        return self.bag.read(CORPUS + name)

    def _cells_in_order(self) -> Iterator[str]:
        """Each cell after those that it draws on: ingests, then controls, and each verdict after its origin."""
        others = self.deposit.auxiliary
        yield from others.sharers
        yield from others.trial_of.values()
        for cell in sorted(self.deposit.cells.values(), key=lambda c: c.arm not in self.derivation.controls):
            yield cell.id
            yield from others.verdicts_on.get(cell.id, ())

    def _check_attempt(self, attempt: LaunchedAttempt) -> None:
        log, path = None, f"{attempt.folder}/events.jsonl"
        with self.findings.guard(path):
            log = self._read_log(attempt)  # Check 10.
            self.conduct.check(log)  # Check 11.
            self.replies.check(log)
        if attempt.state in GRADED:
            gold, grades = self._read_gold(attempt), None
            if log is not None and gold is not None:
                with self.findings.guard(path):
                    for number, text in self._auxiliary_breaches(log, gold):
                        self.findings.problem(f"{path}: line {number}", text)
                with self.findings.guard(attempt.folder):
                    grades = self._regrade(log, gold)  # Check 12.
            self._compare_grades(attempt, grades)
        with self.findings.guard(f"{attempt.folder}/{SEAL}"):
            self._check_seal(attempt)

    def _read_log(self, attempt: LaunchedAttempt) -> CellLog:
        cell, others = self.deposit.cell(attempt.cell), self.deposit.auxiliary
        log = CellLog(attempt, cell, self.arms[cell.arm], [], self.unchecked, others.by_id.get(cell.id))
        calls = self.journal.get((attempt.cell, attempt.number), [])
        LogReplay(log, calls, self.deposit.protocol["format"], self.stored).read(self.bag)
        return log

    def _read_gold(self, attempt: LaunchedAttempt) -> Object | None:
        gold = None
        with self.findings.guard(path := f"{attempt.folder}/gold.json"):
            gold, found = self.bag.decode(path, _gold_and_digest, self.bag.read(path))
            if found != self.deposit.cell(attempt.cell).gold_sha256:
                raise Problem(f"is not the gold that {LOCK} plans for this cell")
        return gold

    def _auxiliary_breaches(self, log: CellLog, gold: Object) -> Breaches:
        """The rules of docs/format/auxiliary-cells.md, for a graded attempt. No plug-in excuses a breach of these."""
        yield from self.ingests.breaches(log)
        if log.auxiliary:
            yield from auxiliary.side_calls_only(log)
        if log.kind == "trial":
            yield from auxiliary.trial(log)
            self.trials[log.cell.id] = auxiliary.trial_counts(log)
        elif log.kind == "verdict":
            yield from auxiliary.verdict(log, self._origin_of(log).answer, gold)

    def _origin_of(self, verdict: CellLog) -> Origin:
        origin = self._origin
        if origin is None or verdict.cell.id not in self.deposit.auxiliary.verdicts_on[origin.id]:
            raise Problem("cannot be checked, as its origin has no sound graded log")
        return origin

    def _regrade(self, log: CellLog, gold: Object) -> Grades:
        """The grades that belong in this attempt's own folder."""
        self.deciders |= {str(event.get("by")) for _, event in log.of("check")}
        if log.arm.workload["kind"] == "tasks":
            self.deciders.add("grader")
        if log.kind == "planned":
            return self._regrade_planned(log, gold)
        if log.kind == "verdict":
            return self._regrade_verdict(log)
        return {}

    def _regrade_planned(self, log: CellLog, gold: Object) -> Grades:
        name, gold = log.cell.id, self.derivation.gold_for(log.cell, log.events, gold)
        graded = self.grader.grade(log.events, gold)
        self.grades[name] = graded.grades
        with self.findings.guard(f"{log.attempt.folder}/events.jsonl"):
            self.signs[name] = read_signs(graded, self.deposit.protocol, log.cell.arm)
            ingest = self.ingests.graded.get(self.deposit.auxiliary.ingest_of.get(name, ""))
            if ingest:
                self.signs[name].of_replies |= ingest.signs
            self.unchecked[_TOO_SHORT] += len(_skipped_by_audits(log))
            self._origin = Origin(name, auxiliary.answer_of(log.events), gold)
        return graded.grades

    def _regrade_verdict(self, log: CellLog) -> Grades:
        origin = self._origin_of(log)
        graded = self.grader.grade(log.events, origin.gold, log.judge)
        self.grades[origin.id] |= graded.grades
        # A verdict adds to the counts of its origin's answers, but the signs are the origin's own.
        self.signs[origin.id].answers |= read_signs(graded, self.deposit.protocol, log.cell.arm).answers
        return graded.grades

    def _compare_grades(self, attempt: LaunchedAttempt, grades: Grades | None) -> None:
        with self.findings.guard(path := f"{attempt.folder}/grades.json"):
            stored = self.bag.object(path)
            if grades is not None:
                in_force = self.deposit.history.plans[attempt.run["amendments"]]["protocol"]["measures"]
                due = Keyed({name: grades[name] for name in grades if name in in_force or name in stored})
                self.findings.add(path, (f"the grade {text}" for text in differences(stored, due)))

    def _report_unchecked(self) -> None:
        unchecked = self.findings.unchecked
        unchecked += [text for by, text in _AS_RECORDED.items() if by in self.deciders]
        if any(self.trials.values()):
            unchecked.append(_TRIALS)
        if self.ingests.searched:
            unchecked.append(_SEARCHES)
        for name, arm in self.arms.items():
            if kind := arm.own_memory_system:
                system = f"its memory system, {kind}, is the author's own"
                unchecked.append(f"arm {name}: {system}, and could have reached a model unmetered")
        unchecked += [f"{text}: {count}" for text, count in self.unchecked.items() if count]
        self.conduct.report()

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


def _skipped_by_audits(log: CellLog) -> set[str]:
    return {fact for _, event in log.of("audit") for fact in event.get("skipped", ())}


@remembered
def _gold_and_digest(data: bytes) -> tuple[Object, str]:
    """The arms of a repetition have the same gold."""
    gold = parse_object(data)
    return gold, digest(gold)
