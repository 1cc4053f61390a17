"""The outcome that a careful person would give. See "Outcomes" in docs/format/grading.md."""

from collections.abc import Iterable, Sequence

from harness.analysis.conditions import text_of
from harness.analysis.grading.files import in_file
from harness.analysis.grading.keys import Key, Sought
from harness.analysis.grading.plain import plain, tidy
from harness.analysis.grading.statements import Answer, in_reply
from harness.analysis.grading.values import gives
from harness.canonical import Json
from harness.matching import ANY_SCRIPT
from harness.words import words

_NOT_KNOWN = [
    words(phrase)
    for phrase in (
        *("unknown", "n/a", "not known", "no idea", "i dont know", "i do not know"),
        *("i cannot tell", "i cannot establish", "i cannot determine"),
    )
]


class Careful:
    """The answers in some events, for a cell whose facts have these ids."""

    matcher = ANY_SCRIPT

    def __init__(self, candidates: Sequence[Json], ids: Iterable[str]) -> None:
        self._sought, self._answers = Sought(ids), dict[Key, Answer]()
        for event in candidates:
            for answer in self._statements(event):
                earlier = self._answers.get(answer.key)
                if answer.firm or answer.late or earlier is None or not (earlier.firm or earlier.late):
                    self._answers[answer.key] = answer

    def _statements(self, event: Json) -> list[Answer]:
        if event.get("type") == "file":
            return in_file(text_of(event.get("path")), text_of(event.get("content")), self._sought)
        return in_reply(text_of(event.get("content")), self._sought)

    def given(self, fact: str) -> str | None:
        answer = self._answers.get(self._sought.by_id[fact])
        return answer.text if answer else None

    def outcome(self, fact: str, expected: str) -> str:
        answer = self._answers.get(self._sought.by_id[fact])
        return _outcome(answer, tidy(plain(expected))) if answer else "unformed"

    @staticmethod
    def outcome_of_record(record: str, expected: str) -> str:
        return _outcome(Answer((), tidy(plain(record))), tidy(plain(expected)))


def _outcome(answer: Answer, expected: str) -> str:
    text, said = answer.text, words(answer.text)
    if answer.conflicting:
        return "wrong"
    if text in ("", "unknown") or (not said and text != expected):
        return "unanswered"
    if expected not in ("", "unknown") and (text == expected or (not answer.exact and gives(text, expected))):
        return "correct"
    if any(said[: len(phrase)] == phrase for phrase in _NOT_KNOWN):
        return "unanswered"
    is_prose = (answer.indirect or not answer.firm) and len(said) >= len(words(expected)) + 2
    return "unformed" if is_prose or text in ("value", "<value>") else "wrong"
