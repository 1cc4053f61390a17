"""A scorer's self-test. It checks direction on plain cases, and says nothing of calibration or accuracy."""

from collections.abc import Iterator
from typing import NamedTuple

from harness.memory.relevance.questions import questions
from harness.session.scorer import Scorer, Scoring

NOTES = {
    "backups": "How to restore the database from a backup",
    "expenses": "How to claim travel expenses",
    "fonts": "Which fonts the website uses",
}
STATES = {
    "backups": "The database was wiped last night. Please restore it from the latest backup.",
    "expenses": "I am back from a conference and need to claim my travel expenses.",
    "fonts": "The headings on our website look wrong. Please correct their fonts.",
}


class Canary(NamedTuple):
    state: str
    wanted: str
    other: str
    scoring: Scoring

    @property
    def passed(self) -> bool:
        scores = self.scoring.scores
        return {self.wanted, self.other} <= scores.keys() and scores[self.wanted] > scores[self.other]


def canaries(scorer: Scorer, seconds: float) -> Iterator[Canary]:
    """Each note must beat each other on its own state, so a scorer that ignores the state fails half or more."""
    for wanted, state in STATES.items():
        scoring = scorer.ask(state, questions(NOTES), seconds)
        yield from (Canary(state, wanted, other, scoring) for other in NOTES if other != wanted)
