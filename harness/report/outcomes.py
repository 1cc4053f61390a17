"""What a cell came to: its final answer, each question with its mark, and the steps that it took."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.analysis.derived import Sets
from harness.analysis.measures import GradedCell
from harness.analysis.rows import CellRow
from harness.canonical import Json
from harness.numerals import cell_value
from harness.protocol.model import Protocol
from harness.report.threats import OUTCOMES

MOST_STEPS = 30
ANSWER_CHARACTERS = 6_000


class Mark(NamedTuple):
    question: str
    expected: str
    given: str
    mark: str
    is_right: bool | None
    """None for a score that is neither."""

    @property
    def key(self) -> tuple[str, str]:
        """What is the same in every arm."""
        return self.question, self.expected


@dataclass(frozen=True)
class Outcome:
    answer: str = ""
    marks: list[Mark] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)


def outcome_of(row: CellRow, sets: Sets, protocol: Protocol) -> Outcome:
    if row.missing:
        return Outcome()
    cell = sets.regraded(row.cell)
    replies = [each for each in cell.taken({"type": "message", "origin": "model"}) if not each.get("aside")]
    answer = _cut(
        next((each["content"] for each in reversed(replies) if each["content"].strip()), ""),
        ANSWER_CHARACTERS,
    )
    marks = [*_matched(cell), *_judged(cell, row, protocol, answer)] or list(_stated(cell, answer))
    steps = list(_steps(cell.events))
    if len(steps) > MOST_STEPS:
        steps[MOST_STEPS - 10 : -9] = [f"… {len(steps) - MOST_STEPS + 1:,} more steps …"]
    return Outcome(answer, [*marks, *_checked(cell.events)], steps)


def _matched(cell: GradedCell) -> Iterator[Mark]:
    """Several measures may count one fact. It is shown once, as the first marks it."""
    seen = set()
    for name, measure in cell.measures.items():
        if not measure.counts_right_answers or measure.recorded or cell.grades[name] is None:
            continue
        for fact, outcome in cell.matched(measure).items():
            if fact not in seen:
                seen.add(fact)
                expected, given = cell.facts[fact][measure.against], cell.given(measure, fact) or ""
                yield Mark(
                    _question(cell, fact), expected, _cut(given, 300), OUTCOMES[outcome], outcome == "correct"
                )


def _judged(cell: GradedCell, row: CellRow, protocol: Protocol, answer: str) -> Iterator[Mark]:
    """Marks of the reply as a whole: by a judge, or by its overlap with the gold."""
    expected = "; ".join(str(fact.get("value")) for fact in cell.facts.values())
    for name, measure in protocol.measures.items():
        if (measure.of or measure.f1) and (value := row.value(name)) is not None:
            is_a_pass = measure.of and (measure.count or {}).get("passed") is True
            mark = (
                f"{'accepted' if value else 'refused'} by {measure.of}"
                if is_a_pass
                else f"{name} {cell_value(value)}"
            )
            yield Mark(_prompt(cell), expected, _cut(answer, 300), mark, bool(value) if is_a_pass else None)


def _stated(cell: GradedCell, answer: str) -> Iterator[Mark]:
    """Where answers have no form, the first measure that looks for values in the worker's replies."""
    for name, measure in cell.measures.items():
        if measure.find and (measure.where or {}).get("origin") == "model" and cell.grades[name] is not None:
            found = cell.found(measure)
            for key, fact in cell.facts.items():
                if fact.get("group") == measure.find:
                    mark = "stated" if key in found else "not stated"
                    yield Mark(_prompt(cell), str(fact.get("value")), _cut(answer, 300), mark, key in found)
            return


def _checked(events: Sequence[Json]) -> Iterator[Mark]:
    for event in events:
        match event:
            case {"type": "check", "stage": stage, "name": name, "passed": bool(passed)} if stage != "judge":
                reason = _cut(str(event.get("reason") or ""), 300)
                yield Mark(f"{stage}: {name}", "passes", reason, "passed" if passed else "failed", passed)
            case {"type": "reward", "stage": stage, "value": float(value) | int(value)}:
                mark = "passed" if value >= 1 else "failed"
                yield Mark(f"The hidden tests of {stage}", "1", cell_value(value), mark, value >= 1)


def _question(cell: GradedCell, fact: str) -> str:
    """The prompt if it asks one thing; else the line that asks for this fact; or else the fact's name."""
    if len(cell.facts) == 1:
        return _prompt(cell)
    for event in cell.events:
        if event.get("origin") in ("prompt", "tool") and f"{fact}: " in event["content"]:
            lines = (line.removeprefix("- ") for line in event["content"].split("\n"))
            if asked := next((line for line in lines if line.startswith(f"{fact}: ") and "?" in line), None):
                return _cut(asked, 300)
    return fact


def _prompt(cell: GradedCell) -> str:
    prompts = cell.taken({"type": "message", "origin": "prompt"})
    return _cut(prompts[-1]["content"].partition("\n\n")[0], 300) if prompts else ""


def _steps(events: Sequence[Json]) -> Iterator[str]:
    """What the worker did and what memory handed it, a short line each."""
    surfaced: list[str] = []
    for event in events:
        if event["type"] == "surfacing":
            surfaced.append(str(event.get("address")))
            continue
        if surfaced:
            yield _cut(f"was shown {', '.join(surfaced)}", 110)
            surfaced = []
        match event:
            case {"type": "tool", "name": name}:
                subject = next(iter((event.get("arguments") or {}).values()), "")
                subject = (event.get("arguments") or {}).get("path", subject)
                yield _cut(" ".join(f"{name} {subject}".split()), 70) + (
                    " (failed)" if event.get("error") else ""
                )
            case {"type": "edit", "action": action} if action != "system":
                yield f"its context was edited ({action})"
            case {"type": "retrieval", "shown": shown}:
                yield f"was shown {shown} search results"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
