"""The `result.json` that Harbor writes for each trial."""

from typing import Any

from harness.tables.logs.records import ARM, ERROR, Harness, Log, Record, Shape, as_fields

HARBOR = Harness("Harbor", item="task_name", repeat="attempt", checksum="task_checksum")


class _Model(Shape):
    name: str


class _Agent(Shape):
    name: str
    model_info: _Model | None = None


class _Use(Shape):
    n_input_tokens: int | None = None
    n_cache_tokens: int | None = None
    n_output_tokens: int | None = None
    cost_usd: float | None = None


class _Verdict(Shape):
    rewards: dict[str, float | None] | None = None


class _Exception(Shape):
    exception_type: str


class _Trial(Shape):
    task_name: str
    trial_name: str
    task_checksum: str | None = None
    source: str | None = None
    agent_info: _Agent
    agent_result: _Use | None = None
    verifier_result: _Verdict | None = None
    exception_info: _Exception | None = None
    reward_valid: bool = True
    """False after a fault that was not the agent's, such as a rate limit. Older releases do not say."""


def recognises(first: dict[str, Any]) -> bool:
    return first.keys() >= {"task_name", "trial_name", "agent_info"}


def is_job(first: dict[str, Any]) -> bool:
    """A job has a `result.json` too, with its totals."""
    return first.keys() >= {"n_total_trials", "stats"}


def read(whole: dict[str, Any]) -> Log:
    """A trial with a valid reward counts even if it has an exception, as when the agent ran out of time."""
    trial = _Trial.model_validate(whole)
    agent, model = trial.agent_info.name, trial.agent_info.model_info
    rewards = (trial.verifier_result.rewards if trial.verifier_result else None) or {}
    exception = trial.exception_info.exception_type if trial.exception_info else None
    values = {
        ARM: f"{agent} / {model.name}" if model else agent,
        "agent": agent,
        "model": model.name if model else None,
        "exception": exception,
        ERROR: None if rewards and trial.reward_valid else exception or "it has no valid reward",
        **trial.model_dump(include={"task_name", "trial_name", "task_checksum", "source"}),
        **(trial.agent_result or _Use()).model_dump(),
    }
    outcomes = ["reward"] if "reward" in rewards else list(rewards)
    return Log([Record("", as_fields(rewards | values))], HARBOR, outcomes)
