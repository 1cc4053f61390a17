"""The two ways of reading text that `rules.answers` names, behind one interface."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

from verifier.numbers import first_line
from verifier.numbers.careful import folding, outcomes
from verifier.values import Object

OUTCOMES = ("correct", "wrong", "unanswered", "unformed")


class Answers(Protocol):
    def outcome(self, fact_id: str, expected: str) -> str:
        """One of `OUTCOMES`. Here `unanswered` leaves out `unformed`."""


class _NoCandidate:
    def outcome(self, fact_id: str, expected: str) -> str:
        return "unanswered"


class AnswerRule(NamedTuple):
    reader: Callable[[list[Object], Iterable[str]], Answers]
    outcome_of_record: Callable[[str, str], str]
    fold: Callable[[str], str]
    joined: Callable[[str, str], bool]

    def read(self, candidates: list[Object], fact_ids: Iterable[str]) -> Answers:
        return self.reader(candidates, fact_ids) if candidates else _NoCandidate()

    def places(self, string: str, text: str) -> Iterator[int]:
        """Each place where a folded string stands in a folded text."""
        place = text.find(string) if string else -1
        while place >= 0:
            end = place + len(string)
            before = place > 0 and self.joined(string[0], text[place - 1])
            after = end < len(text) and self.joined(string[-1], text[end])
            if not (before or after):
                yield place
            place = text.find(string, place + 1)

    def stands(self, string: str, text: str) -> bool:
        return string in text and next(self.places(string, text), None) is not None

    def stands_after(self, string: str, text: str, scope: str, reach: int) -> bool:
        """Whether the scope also stands wholly within the `reach` characters before the string."""
        if string not in text:
            return False
        starts = list(self.places(scope, text))
        for place in self.places(string, text):
            first = bisect_left(starts, place - reach)
            if first < len(starts) and starts[first] + len(scope) <= place:
                return True
        return False


ANSWER_RULES = {
    "first_line": AnswerRule(
        first_line.FirstLineAnswers, first_line.outcome_of_record, first_line.lowercase, first_line.joined
    ),
    "careful": AnswerRule(outcomes.read_answers, outcomes.outcome_of_record, folding.fold, folding.joined),
}


def outcome_of(
    candidates: list[Object], fact_ids: Iterable[str], fact_id: str, expected: str, rule: str = "careful"
) -> str:
    """One fact's outcome, for holding another grader against this one. `candidates` are those that `pick` took."""
    return ANSWER_RULES[rule].read(candidates, fact_ids).outcome(fact_id, expected)
