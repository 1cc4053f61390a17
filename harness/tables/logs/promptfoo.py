"""The JSON that `promptfoo eval --output` writes."""

import json
from collections import defaultdict
from typing import Any

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from harness.canonical import sha256
from harness.tables.logs.records import ARM, ERROR, Harness, Log, Record, Shape, as_fields, first_line

PROMPTFOO = Harness("promptfoo", item="test", repeat="repeat", checksum="vars_sha256")

_FAILED_TO_RUN = 2
"""The `failureReason` of an error. That of a failed assertion is 1, though it too fills in `error`."""
_LONGEST_LABEL = 60


class _Named(Shape):
    id: str | None = None
    label: str | None = None


class _Grading(Shape):
    model_config = ConfigDict(alias_generator=to_camel)

    reason: str | None = None
    metadata: dict[str, Any] | None = None
    component_results: "list[_Grading | None] | None" = None


class _Result(Shape):
    model_config = ConfigDict(alias_generator=to_camel)

    test_idx: int
    prompt_idx: int
    provider: _Named
    prompt: _Named
    test_case: dict[str, Any] = {}
    vars: dict[str, Any] = {}
    success: bool
    score: float | None = None
    named_scores: dict[str, Any] = {}
    failure_reason: int | None = None
    error: str | None = None
    grading_result: _Grading | None = None
    latency_ms: float | None = None
    cost: float | None = None


class _Summary(Shape):
    results: list[_Result]


class _Output(Shape):
    results: _Summary


def recognises(first: dict[str, Any]) -> bool:
    summary = first.get("results")
    return isinstance(summary, dict) and summary.keys() >= {"results", "stats", "version"}


def read(whole: dict[str, Any]) -> Log:
    results = _Output.model_validate(whole).results.results
    results.sort(key=lambda result: (result.test_idx, result.prompt_idx))
    has_one_prompt = len({_prompt(result) for result in results}) == 1
    tests, records = _tests(results), []
    for result in results:
        provider = result.provider.label or result.provider.id
        test, repeat = tests[result.test_idx]
        values = {
            ARM: provider if has_one_prompt else f"{provider} / {_prompt(result)}",
            "provider": provider,
            "prompt": _prompt(result),
            "test": test,
            "repeat": repeat,
            "description": result.test_case.get("description"),
            "metadata": result.test_case.get("metadata") or {},
            "vars_sha256": _digest(_variables(result)),
            ERROR: _failure(result),
        }
        kept = {"prompt_idx", "vars", "success", "score", "named_scores", "latency_ms", "cost"}
        values |= result.model_dump(include=kept, by_alias=True)
        records.append(Record(f"testIdx {result.test_idx} promptIdx {result.prompt_idx}", as_fields(values)))
    return Log(records, PROMPTFOO, ["success"])


def _tests(results: list[_Result]) -> dict[int, tuple[int, int]]:
    """The test and the repeat of each `testIdx`. Under `--repeat`, equal tests get an index each."""
    equal: dict[str, list[int]] = defaultdict(list)
    for index, result in {result.test_idx: result for result in results}.items():
        case = [result.test_case.get(key) for key in ("description", "assert", "metadata")]
        equal[_digest([_variables(result), case])].append(index)
    return {
        index: (test, repeat)
        for test, indices in enumerate(equal.values())
        for repeat, index in enumerate(indices, 1)
    }


def _variables(result: _Result) -> dict[str, Any]:
    """Without those that promptfoo adds as it runs."""
    given = result.test_case.get("vars")
    variables = given if isinstance(given, dict) else result.vars
    return {name: value for name, value in variables.items() if not name.startswith("_")}


def _digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode())


def _prompt(result: _Result) -> str:
    """A prompt with no label of its own has its whole template there."""
    label = " ".join((result.prompt.label or "").split())
    return label if len(label) <= _LONGEST_LABEL else f"{label[:_LONGEST_LABEL]}… {_digest(label)[:8]}"


def _failure(result: _Result) -> str | None:
    if result.failure_reason == _FAILED_TO_RUN or (result.error and not result.grading_result):
        return first_line(result.error or "")
    grading = result.grading_result
    for each in [grading, *(grading.component_results or [])] if grading else []:
        if each and (each.metadata or {}).get("graderError"):
            return f"its grader failed: {first_line(each.reason or '')}"
    return None
