"""Outcomes: which statement is a fact's, and what it earns."""

from collections.abc import Callable, Iterable

from verifier.numbers.careful.files import statements_of_file
from verifier.numbers.careful.folding import has_letter, words_of
from verifier.numbers.careful.giving import gives
from verifier.numbers.careful.keys import Sought
from verifier.numbers.careful.plain import plain, tidy
from verifier.numbers.careful.statements import Statement, statements_of_reply
from verifier.numbers.messages import as_text, text_of
from verifier.values import Object, remembered

_DECLINING = [
    words_of(phrase)
    for phrase in (
        *("unknown", "n/a", "not known", "no idea", "i dont know", "i do not know"),
        *("i cannot tell", "i cannot establish", "i cannot determine"),
    )
]


Candidate = tuple[str] | tuple[str, str]  # A reply's text, or a file's path and text.


def read_answers(candidates: list[Object], fact_ids: Iterable[str]) -> "CarefulAnswers":
    """Cells often give the same answers, which are then read once."""
    return _read_answers((tuple(map(_candidate, candidates)), tuple(fact_ids)))


def _candidate(event: Object) -> Candidate:
    return (as_text(event.get("path")), text_of(event)) if event.get("type") == "file" else (text_of(event),)


class CarefulAnswers:
    """What some candidates answer. There is at least one."""

    def __init__(self, candidates: tuple[Candidate, ...], fact_ids: tuple[str, ...]) -> None:
        self._sought = _sought(fact_ids)
        statements = [statement for candidate in candidates for statement in self._read(candidate)]
        # For each key, the last firm or late statement, or with none the last loose one.
        self._statements = {each.key: each for each in statements}
        self._statements |= {each.key: each for each in statements if each.firm or each.late}

    def _read(self, candidate: Candidate) -> list[Statement]:
        if len(candidate) == 2:
            return statements_of_file(*candidate, self._sought)
        return statements_of_reply(*candidate, self._sought)

    def outcome(self, fact_id: str, expected: str) -> str:
        statement = self._statements.get(self._sought.by_id.get(fact_id, ()))
        return "unformed" if statement is None else _outcome(statement, expected)


_sought: Callable[[tuple[str, ...]], Sought] = remembered(Sought)


@remembered
def _read_answers(given: tuple[tuple[Candidate, ...], tuple[str, ...]]) -> CarefulAnswers:
    return CarefulAnswers(*given)


def outcome_of_record(record: str, expected: str) -> str:
    return _outcome(Statement((), plain(record)), expected)


def _outcome(statement: Statement, expected: str) -> str:
    answer, value = tidy(statement.answer), tidy(plain(expected))
    if statement.contradicted:
        return "wrong"
    if answer in ("", "unknown") or (answer != value and not has_letter(answer)):
        return "unanswered"
    if value not in ("", "unknown") and (answer == value or (not statement.exact and gives(answer, value))):
        return "correct"
    words = words_of(answer)
    if any(words[: len(phrase)] == phrase for phrase in _DECLINING):
        return "unanswered"
    is_prose = (statement.indirect or not statement.firm) and len(words) >= len(words_of(value)) + 2
    return "unformed" if answer in ("value", "<value>") or is_prose else "wrong"
