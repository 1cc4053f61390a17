"""Answers to try a judge on, made by rule from the dataset itself: the gold, and two kinds of wrong one."""

import re
from collections.abc import Mapping, Sequence

from harness.analysis.grading.overlap import tokens
from harness.draws import Draws
from harness.workloads.benchmark.formats import Question

_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_NUMBER = re.compile(r"\d{1,9}")
_LONG_WORD = re.compile(r"\b[a-z]{5,}\b")


def answers(asked: Question, others: Sequence[Question], wording: Mapping[str, str]) -> dict[str, str]:
    """A rubric is no answer, and to an unanswerable question a vague reply may be right, so those are not tried."""
    found = {}
    if asked.rule != "rubric":
        found["gold"] = wording["declining"] if asked.rule == "unanswerable" else asked.answer
    if wrong := _specific(asked, others):
        found["specific"] = wrong
    if asked.rule != "unanswerable":
        found["vague"] = _vague(asked, wording)
    return found


def _specific(asked: Question, others: Sequence[Question]) -> str | None:
    """Another question's answer with nothing in common with the gold, from a question that begins alike if any does."""
    shuffled = Draws(asked.id, "wrong").shuffled(
        each for each in others if each.rule not in ("rubric", "unanswerable")
    )
    opening = asked.text.split()[:1]
    by_likeness = sorted(shuffled, key=lambda each: each.text.split()[:1] != opening)
    return next((each.answer for each in by_likeness if _is_unlike(each.answer, asked.answer)), None)


def _is_unlike(one: str, other: str) -> bool:
    """Numbers that are one apart are alike, since a rule forgives that."""
    near = any(abs(int(a) - int(b)) <= 1 for a in _NUMBER.findall(one) for b in _NUMBER.findall(other))
    return bool(tokens(one)) and not near and not tokens(one) & tokens(other)


def _vague(asked: Question, wording: Mapping[str, str]) -> str:
    """On the topic, and without the answer."""
    year = _YEAR.search(asked.answer)
    if year and len(asked.answer.split()) > 2:
        return wording["vague_date"].format(year=year[0])
    topic = [word for word in _LONG_WORD.findall(asked.text) if not tokens(word) & tokens(asked.answer)]
    return wording["vague"].format(topic=" and ".join(topic[-2:]) or "that")
