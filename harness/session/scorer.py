"""A scorer: something outside the worker that says how likely the answer to each question is yes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, ClassVar, cast

from harness.canonical import Json
from harness.clock import awake
from harness.deposit.spend import Charge
from harness.protocol.parts import Part

URL_VARIABLE, KEY_VARIABLE = "HARNESS_SCORER_URL", "HARNESS_SCORER_KEY"
"""The user says where a scorer is and gives its key. A protocol can name neither."""


@dataclass(frozen=True)
class Question:
    """Whether one memory would help. It has no field for the memory's contents."""

    description: str
    instructions: str
    true: str
    false: str

    def as_json(self) -> Json:
        criteria = {"true": self.true, "false": self.false}
        return {"type": "noul", "instructions": self.instructions, "criteria": criteria}


Questions = Mapping[str, Question]


class ScorerFailed(Exception):
    """`reason` is in our own words, and is logged. `said` may quote the scorer, and never is."""

    def __init__(self, reason: str, said: str = "", *, billable: bool = True) -> None:
        super().__init__(reason)
        self.reason, self.said, self.billable = reason, said, billable


@dataclass(frozen=True)
class Scoring:
    scores: Mapping[str, Any] = field(default_factory=dict)
    tokens: int | None = None
    usd: float | None = None
    """Both as the scorer reported them, or None."""
    failure: str | None = None
    said: str = ""
    seconds: float = 0.0


class Scorer(Part):
    rehearsal: ClassVar[bool] = False
    """True of one that only stands in for a model."""
    floor: ClassVar[str] = "0.001"
    """The score up to which all is noise."""

    def score(self, state: str, questions: Questions, seconds: float) -> Scoring:
        """P(Yes) by id, within the time, or else `ScorerFailed`. Rows need no checking: `ask` does that."""
        raise NotImplementedError

    def ceiling(self, state: str, questions: Questions) -> Charge | None:
        """What to reserve for this scoring. None if it is not metered."""
        return None

    def ask(self, state: str, questions: Questions, seconds: float) -> Scoring:
        """Sound rows, or a failure. It never raises."""
        began, scores = awake(), {}
        try:
            raw = self.score(state, questions, seconds)
            scores = {
                name: float(raw.scores[name]) for name in questions if within(raw.scores.get(name), 0, 1)
            }
        except ScorerFailed as failed:
            cost = None if failed.billable else 0
            raw = Scoring({}, cost, cost, failed.reason, failed.said)
        except Exception as error:
            raw = Scoring(failure=f"the scorer broke with {type(error).__name__}", said=str(error))
        failure = raw.failure or (None if scores else "the scorer gave no usable score")
        return Scoring(scores, raw.tokens, raw.usd, failure, raw.said, round(awake() - began, 3))


def within(value: Any, low: float, high: float) -> bool:
    """Whether a value from outside is a number in a range, numpy's included. NaN and booleans are not."""
    return isinstance(value, Real) and not isinstance(value, bool) and low <= cast(float, value) <= high
