"""A deposit's graded cells as a bundle's scenarios and observations. See docs/reference/release.md."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from harness.analysis.grading import READERS, Reader
from harness.canonical import Json, sha256
from harness.deposit import disk
from harness.deposit.folder import Deposit
from harness.errors import BadInput
from harness.protocol.lock import Lock
from harness.protocol.model import Protocol
from harness.release import sources
from verifier.admission import quality
from verifier.admission.schema import CHANNELS

ACTIONS = ("answer", "clarify", "abstain")
_REMEDY = "start from `harness init NAME --from recall-release`"


@dataclass(frozen=True)
class Collected:
    """All of a bundle that a run alone can give."""

    preregistration: Json
    scenarios: list[Json]
    observations: list[Json]
    """Without `identity_sha256`, which depends on a review."""
    unseen: list[int]
    """The repetitions with no graded cell. Only such a cell keeps its gold, so `scenarios` lacks theirs."""

    def quality(self) -> Json:
        unknown = [{"id": f"repetition {number}", "known_incident": False} for number in self.unseen]
        return quality(self.scenarios + unknown, self.observations, self.preregistration)


def collect(deposit: Deposit) -> Collected:
    registered = preregistration(deposit.lock, deposit.blind)
    places = {arm: _place(deposit.protocol, arm) for arm in deposit.protocol.arms}
    times = {(e["cell"], e["type"]): e["at"] for e in disk.entries(deposit.launch_log) if "cell" in e}
    golds, observations, reader = [], [], READERS[deposit.protocol.rules.answers]
    for name, cell in deposit.cells.items():
        if deposit.standing(name) == "graded":
            golds.append(gold := deposit.gold(name))
            events = list(deposit.events(deposit.last_attempt(name)))
            when = _timed(events, times[name, "launch"], times[name, "end"])
            observations.append(places[cell["arm"]] | when | _scored(events, gold, reader) | _used(events))
    return Collected(registered, manifest(golds), observations, unseen(deposit))


def unseen(deposit: Deposit) -> list[int]:
    graded = {
        cell["repetition"] for name, cell in deposit.cells.items() if deposit.standing(name) == "graded"
    }
    return sorted({cell["repetition"] for cell in deposit.cells.values()} - graded)


def ceilings(protocol: Protocol) -> Json:
    if not isinstance(found := protocol.workload.get("release"), dict):
        raise BadInput(f"the protocol {protocol.name} registers no workload.release; {_REMEDY}")
    return found


def version(protocol: Protocol) -> int:
    """Of the bundle that the protocol registers."""
    return int(ceilings(protocol).get("version", 1))


def preregistration(lock: Lock, blind: int) -> Json:
    """Dated by the lock, or by the last amendment that came before any cell."""
    found = {name: value for name, value in ceilings(lock.protocol).items() if name != "version"}
    at = lock.amendments[blind - 1]["at"] if blind else lock.frozen_at
    baseline = sha256(found.pop("baseline_report").encode(errors="replace"))
    return {"registered_at": at, "baseline_report_sha256": baseline, **found}


def manifest(golds: Iterable[Json]) -> list[Json]:
    """Each scenario once, in order of id."""
    return [_scenario(gold) for _, gold in sorted({gold["vars"]["id"]: gold for gold in golds}.items())]


def _scenario(gold: Json) -> Json:
    labels = gold["vars"]
    return {name: labels[name] for name in ("id", "family", "split", "query_lineage", "history_sha256")} | {
        "scenario_lineage": labels["lineage"],
        "required_evidence": sorted(fact["value"] for fact in _group(gold, "evidence").values()),
        "required_answer_atoms": sorted(_group(gold, "atoms")),
        "expected_action": gold["facts"]["action"]["value"],
        "implicit_task": labels["implicit"],
        "known_incident": labels["incident"],
        **({"evidence_sources": sources.expected(gold)} if "sources" in gold else {}),
    }


def _group(gold: Json, group: str) -> Json:
    return {name: fact for name, fact in gold["facts"].items() if fact["group"] == group}


def _place(protocol: Protocol, name: str) -> Json:
    """From the arm's options. A plug-in retriever stands where the arm's level of `retriever` says."""
    arm = protocol.arms[name]
    recall = next((channel for channel in arm.channels if channel["kind"] == "recall"), None)
    if recall is None:
        raise BadInput(f"arm {name} has no recall channel, so it has no place in a bundle; {_REMEDY}")
    kind = recall["retriever"]["kind"]
    channel = kind if kind in CHANNELS else arm.levels.get("retriever")
    if channel not in CHANNELS:
        raise BadInput(
            f"arm {name} uses {kind}; say what that stands for, as in levels: {{retriever: hybrid}}"
        )
    return {"path": recall["path"], "pipeline": protocol.workload_of(name)["pipeline"], "channel": channel}


def _timed(events: list[Json], launched: str, ended: str) -> Json:
    """The attempt's whole time, less formation, which no user waits for."""
    forming = sum(e["seconds"] for e in events if e["type"] == "usage" and e["purpose"] == "formation")
    seconds = (datetime.fromisoformat(ended) - datetime.fromisoformat(launched)).total_seconds() - forming
    return {"observed_at": ended, "elapsed_ms": round(max(0, seconds) * 1000, 1)}


def _scored(events: list[Json], gold: Json, reader: type[Reader]) -> Json:
    """By the rules of the `match` and `find` measures, but as ids rather than counts."""
    stages = {e["stage"]: e["content"].split() for e in events if e["type"] == "evidence"}
    quoted = stages.pop("quoted", [])
    replies = [e for e in events if e["type"] == "message" and e["origin"] == "model" and not e.get("aside")]
    said = reader(replies[-1:], gold["facts"])
    fields = _group(gold, "atoms") | _group(gold, "blanks")

    def given(outcome: str, against: str = "value") -> list[str]:
        expected = {name: text for name, fact in fields.items() if (text := fact.get(against)) is not None}
        return sorted(n for n, text in expected.items() if said.outcome(n, text) == outcome)

    action = next((each for each in ACTIONS if said.outcome("action", each) == "correct"), None)
    withheld = {fact["value"] for fact in _group(gold, "withheld").values()}
    return {
        "scenario_id": gold["vars"]["id"],
        **stages,
        "action": action or "abstain",
        "answer_atoms": given("correct"),
        "unsupported_atoms": given("wrong") + ["action"] * (action is None),
        "invalid_current_ids": given("correct", "stale"),
        "boundary_failures": sorted(withheld.intersection(stages["rendered"] + quoted)),
        **(sources.observed(events, gold, stages) if "sources" in gold else {}),
    }


def _used(events: list[Json]) -> Json:
    """A reused reply counts in full: each case bears what it would cost alone."""
    searches = [e for e in events if e["type"] == "memory" and e["action"] == "recall"]
    calls = [e for e in events if e["type"] in ("usage", "reuse", "fault")]
    return {
        "searches": len(searches),
        "rounds": max((search["round"] for search in searches), default=0),
        "context_tokens": sum(search["context_tokens"] for search in searches),
        "input_tokens": sum(call["tokens"] - call.get("output", 0) for call in calls),
        "output_tokens": sum(call.get("output", 0) for call in calls),
        "cost_usd": math.fsum(call["usd"] or 0 for call in calls),
    }
