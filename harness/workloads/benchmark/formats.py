"""The benchmarks' own files, a record at a time. Their labels are their authors'."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from harness.canonical import Json, sha256
from harness.workloads.benchmark.histories import Conversation, turn_name, written
from harness.workloads.scenarios import locomo as names


class Question(NamedTuple):
    id: str
    history: str
    category: str
    text: str
    date: str
    """When it is asked, if the benchmark says."""
    answer: str
    evidence: list[str]
    """The turns that hold the answer."""
    rule: str
    """Which of the judge's rules applies."""
    scoring: str = "tokens"
    """How F1 is taken."""


class Record(NamedTuple):
    history: str
    text: bytes
    questions: list[Question]


_SESSION = re.compile(r"session_(\d+)")
_LOCOMO_SCORING = {1: "parts", 2: "tokens", 3: "first_part", 4: "tokens", 5: "abstains"}
_LOCOMO_RULES = {2: "dated", 5: "unanswerable"}
_LONGMEMEVAL_RULES = {
    "single-session-user": "whole",
    "single-session-assistant": "whole",
    "multi-session": "whole",
    "temporal-reasoning": "off_by_one",
    "knowledge-update": "updated",
    "single-session-preference": "rubric",
}


def locomo(record: Json, index: int, faults: Counter[str]) -> Record:
    """Maharana and others, 2024. `faults` counts the evidence labels that were repaired or unusable."""
    said = record["conversation"]
    keys = sorted((key for key in said if _SESSION.fullmatch(key)), key=lambda key: int(key.split("_")[1]))
    text = written(Conversation(said[f"{key}_date_time"], [*map(_spoken, said[key])]) for key in keys)
    places = {
        names.turn_id(turn["dia_id"]): turn_name(session, number)
        for session, key in enumerate(keys, 1)
        for number, turn in enumerate(said[key], 1)
    }
    places.pop("", None)
    history, questions = _history_name(text), []
    for number, asked in enumerate(record["qa"]):
        category = int(asked["category"])
        cited = (turn for entry in asked["evidence"] for turn in names.evidence(entry, places, faults))
        question = Question(
            id=f"locomo_{index}_qa{number}",
            history=history,
            category=str(category),
            text=_text(asked["question"]),
            date="",
            answer="Not mentioned" if category == 5 else _text(asked["answer"]),
            evidence=[places[turn] for turn in dict.fromkeys(cited)],
            rule=_LOCOMO_RULES.get(category, "whole"),
            scoring=_LOCOMO_SCORING[category],
        )
        questions.append(question)
    return Record(history, text, questions)


def longmemeval(record: Json, index: int, faults: Counter[str]) -> Record:
    """Wu and others, 2025. Its ids of sessions name the evidence, and its `_abs` the answer, so neither is shown."""
    dated = sorted(
        zip(record["haystack_dates"], record["haystack_sessions"], strict=True), key=lambda each: each[0]
    )
    text = written(
        Conversation(date, [f"{turn['role']}: {_text(turn['content'])}" for turn in turns])
        for date, turns in dated
    )
    evidence = [
        turn_name(session, number)
        for session, (_, turns) in enumerate(dated, 1)
        for number, turn in enumerate(turns, 1)
        if turn.get("has_answer")
    ]
    name, rule = _text(record["question_id"]), _LONGMEMEVAL_RULES[record["question_type"]]
    is_unanswerable = name.endswith("_abs")
    question = Question(
        id=name,
        history=_history_name(text),
        category=record["question_type"],
        text=_text(record["question"]),
        date=_text(record["question_date"]),
        answer=_text(record["answer"]),
        evidence=[] if is_unanswerable else evidence,
        rule="unanswerable" if is_unanswerable else rule,
    )
    return Record(question.history, text, [question])


def _spoken(turn: Json) -> str:
    return names.turn_text(turn | {"text": _text(turn["text"])})


def _history_name(text: bytes) -> str:
    return f"history-{sha256(text)[:12]}"


def _text(value: Any) -> str:
    if isinstance(value, list | dict) or value is None:
        raise TypeError(f"{str(value)[:40]} stands where text should")
    return str(value).encode(errors="replace").decode()


class Format(NamedTuple):
    title: str
    read: Callable[[Json, int, Counter[str]], Record]
    categories: tuple[str, ...]
    usual: tuple[str, ...]
    """Those that published results count."""


FORMATS = {
    "locomo": Format("LoCoMo", locomo, ("1", "2", "3", "4", "5"), ("1", "2", "3", "4")),
    "longmemeval": Format("LongMemEval", longmemeval, (*_LONGMEMEVAL_RULES,), (*_LONGMEMEVAL_RULES,)),
}
