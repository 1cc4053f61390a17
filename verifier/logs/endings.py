"""An attempt's end state against its log. The state decides whether a cell counts, and whether it runs again."""

from collections.abc import Iterator

from verifier.integrity.launches import GRADED
from verifier.logs.arms import Arm
from verifier.values import Object

_STOPS = {"truncated": "length", "refused": "refusal"}
_METERED = ("usage", "fault", "charge", "reuse")


class Ending:
    """What a log shows of how its attempt went."""

    def __init__(self, events: list[Object], arm: Arm) -> None:
        self.events, self.arm, self.state = events, arm, events[-1]["state"]
        self.metered = [event for event in events if event["type"] in _METERED]
        self.turns = [e for e in self.metered if e["type"] == "usage" and e["purpose"] == "work"]

    def faults(self) -> Iterator[str]:
        """Each way in which the log contradicts the state."""
        if self.arm.worker is None:
            values = [event["value"] for event in self.events if event["type"] == "observation"]
            if self.state != ("grader_error" if None in values else "completed") or len(values) != 1:
                yield "an imported cell has one value, and is lost exactly when that is blank"
        elif self.state in GRADED:
            yield from self._graded(self.arm.worker["limits"])
        elif self.state == "provider_error" and (not self.metered or self.metered[-1]["type"] == "usage"):
            yield "its last call did not fail"

    def _graded(self, limits: Object) -> Iterator[str]:
        state, turns, metered = self.state, self.turns, self.metered
        if metered and metered[-1]["type"] == "fault" and metered[-1]["kind"] != "overflow":
            yield "its last call failed"
        if len(turns) > limits["turns"] or sum(turn["tokens"] for turn in turns[:-1]) >= limits["tokens"]:
            yield "it went on past a limit of the protocol"
        if state.endswith("_limit") and not self._met(limits):
            yield "it did not meet that limit"
        if state in _STOPS and not any(event.get("stop") == _STOPS[state] for event in metered):
            yield "no reply stopped in that way"
        if state == "completed" and any(turn["stop"] in _STOPS.values() for turn in turns):
            yield "a reply was cut short or refused"
        talks = self.arm.agent is None and (turns or not (metered or self.arm.workload["kind"] == "trace"))
        if state in ("completed", "gave_up") and talks and not self.finished():
            yield "its conversation did not finish"

    def _met(self, limits: Object) -> bool:
        if self.state == "turn_limit":
            return bool(len(self.metered) >= limits["turns"])
        if self.state == "token_limit":
            return bool(sum(event["tokens"] for event in self.metered) >= limits["tokens"])
        seconds = sum(event.get("seconds", 0) + 0.001 for event in self.metered)  # Each is rounded.
        return self.arm.agent is not None or seconds >= limits["seconds"]

    def finished(self) -> bool:
        """Whether the worker had the last word: a reply that calls no tool, and no work or fault after it."""
        for event in reversed(self.events):
            if event["type"] in ("session", "fault") or (event["type"], event.get("purpose")) == (
                "request",
                "work",
            ):
                return False
            if event["type"] == "message" and event["origin"] == "model" and not event.get("aside"):
                return not event.get("calls")
        return False
