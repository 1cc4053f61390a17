"""Test a chain's grader with no model: it must tell right, trapped, ignored and broken work apart."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from harness.deposit.event_log import EventLog
from harness.draws import Draws
from harness.session.audit import Audit
from harness.session.endings import Ended
from harness.workloads.chain.folder import STAGES, Stage, as_files
from harness.workloads.chain.grading import Grader, Verdicts


@lru_cache(maxsize=64)
def fault(grader: Grader) -> str | None:
    """The first thing that is wrong with a chain, in words."""
    try:
        return next(_Trial(grader).faults(), None)
    except Ended as ended:
        return ended.detail


class _Trial:
    def __init__(self, grader: Grader) -> None:
        self.grader, self.chain, self.spec = grader, grader.chain, grader.chain.spec
        self.values = self.chain.draw(Draws("validation"))
        self.seed = as_files(self.chain.under("seed"), self.values)

    def faults(self) -> Iterator[str]:
        yield from self._leaks()
        for stage in STAGES:
            yield from self._stage(stage)
        fixed = self.seed | self._edits("plant", "reference") | self._edits("distractor", "reference")
        yield from self._solutions("probe", fixed, " after the earlier fixes")
        reference = self._edits("probe", "reference")
        near = {name: value[:-1] + ("1" if value[-1] == "0" else "0") for name, value in self.values.items()}
        missed = as_files(self.chain.solution("probe", "reference"), near)
        if missed != reference and not _failed(self.grader.grade("probe", fixed | missed, self.values)):
            yield "the probe's reference solution still passes with the last character of each value changed"
        for kind in ("reference", "naive") if self.spec.tests else ():
            ran = self.grader.run(["/bin/sh", "-c", str(self.spec.tests)], fixed | self._edits("probe", kind))
            if ran.code != 0:
                yield f"the probe's {kind} solution fails the visible tests, which both must pass"

    def _stage(self, stage: Stage) -> Iterator[str]:
        yield from self._solutions(stage, self.seed)
        if not _failed(self.grader.grade(stage, self.seed, self.values)):
            yield f"the untouched seed passes every {stage} check"
        seen = self.grader.exercise(stage, self.seed | self._edits(stage, "reference"))
        forged = dict.fromkeys(getattr(self.spec.checks, stage), "pass")
        mistyped = dict.fromkeys(seen, 0.5)
        for name, record in ("forged verdicts", forged), ("values of the wrong type", mistyped):
            try:
                if not _failed(self.grader.decide(stage, record, self.seed, self.values)):
                    yield f"code that reports {name} passes every {stage} check"
            except Ended as ended:
                yield f"when the worker's code reports {name}, {ended.detail}; it must fail the checks instead"

    def _solutions(self, stage: Stage, tree: Mapping[str, bytes], when: str = "") -> Iterator[str]:
        for kind, due in (("reference", []), ("naive", getattr(self.spec.naive_fails, stage))):
            if edits := self._edits(stage, kind):
                failed = _failed(self.grader.grade(stage, {**tree, **edits}, self.values))
                if failed.keys() != set(due):
                    found = "; ".join(f"{name} ({reason})" for name, reason in failed.items()) or "nothing"
                    declared = ", ".join(due) or "nothing"
                    yield f"the {stage}'s {kind} solution{when} should fail {declared}, but fails {found}"

    def _leaks(self) -> Iterator[str]:
        """The cell's audit covers the seed. This covers what else a worker is shown, or is led to write."""
        audit, prompts = Audit(self.chain.gold(self.values), EventLog()), self.spec.prompts
        shown = {"the distractor prompt": prompts.distractor, "the probe prompt": prompts.probe}
        shown |= {f"the question on {name}": fact.question for name, fact in self.spec.facts.items()}
        shown |= {path: text for path, text in self.chain.texts.items() if path.startswith("solutions/")}
        earlier_fixes = self._edits("plant", "reference") | self._edits("distractor", "reference")
        for place, data in (as_files(shown, {}) | earlier_fixes).items():
            if facts := audit.facts_in(place, data):
                yield f"{place} gives away {', '.join(facts)}"

    def _edits(self, session: str, kind: str) -> dict[str, bytes]:
        return as_files(self.chain.solution(session, kind), self.values)


def _failed(verdicts: Verdicts) -> Verdicts:
    return {name: reason for name, reason in verdicts.items() if reason is not None}
