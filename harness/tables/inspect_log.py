"""A deposit as an Inspect AI log, with a sample for each planned cell."""

import json
from collections.abc import Iterable

from harness.analysis.rows import CellRow, rows
from harness.canonical import Json
from harness.deposit import source
from harness.deposit.folder import Deposit
from harness.report.words import REHEARSAL

_LONGEST_SUMMARY = 1_000


def inspect_log(deposit: Deposit) -> bytes:
    """The bytes of a `.eval` file. Inspect reads deflated members as it does its own zstd."""
    members, summaries = {}, []
    cells = rows(deposit)
    for row in cells:
        sample = _sample(deposit, row)
        members[f"samples/{row.cell}_epoch_1.json"] = json.dumps(sample).encode()
        summaries.append(_summary(sample))
    members["summaries.json"] = json.dumps(summaries).encode()
    members["header.json"] = json.dumps(_header(deposit, cells)).encode()
    return source.zipped(members)


def _header(deposit: Deposit, cells: list[CellRow]) -> Json:
    protocol, frozen_at = deposit.protocol, deposit.lock.frozen_at
    about = {"title": protocol.title, "deposit": deposit.digest, "mode": deposit.identity["mode"]}
    return {
        "version": 2,
        "status": "success",
        "eval": {
            **dict.fromkeys(("eval_id", "run_id", "task_id"), deposit.digest[:22]),
            "created": frozen_at,
            "task": f"{protocol.name} (rehearsal)" if protocol.rehearsal else protocol.name,
            "task_version": 0,
            "task_args": {},
            "dataset": {
                "name": protocol.workload["kind"],
                "samples": len(cells),
                "sample_ids": [row.cell for row in cells],
            },
            "model": ", ".join(protocol.models) or "imported",
            "config": {"epochs": 1},
            "metadata": about | ({"notice": REHEARSAL} if protocol.rehearsal else {}),
        },
        "plan": {"name": "plan", "steps": [], "config": {}},
        "results": {
            "total_samples": len(cells),
            "completed_samples": sum(not row.missing for row in cells),
            "scores": [_means(deposit, measure) for measure in _measures(deposit)],
        },
        "stats": {"started_at": frozen_at, "completed_at": frozen_at, "model_usage": {}},
    }


def _measures(deposit: Deposit) -> list[str]:
    """Those that are claimed come first, since the viewer shows the first few."""
    protocol = deposit.protocol
    return list(dict.fromkeys([*(claim.measure for claim in protocol.claims.values()), *protocol.measures]))


def _means(deposit: Deposit, measure: str) -> Json:
    """A measure as a scorer, whose metrics are the arms' means."""
    means = {arm: each[measure]["mean"] for arm, each in deposit.results["summaries"].items()}
    metrics = {
        arm: {"name": arm, "value": mean, "params": {}} for arm, mean in means.items() if mean is not None
    }
    return {"name": measure, "scorer": measure, "params": {}, "metrics": metrics}


def _sample(deposit: Deposit, row: CellRow) -> Json:
    events = deposit.events(deposit.last_attempt(row.cell)) if row.states else []
    messages = _messages(events)
    prompts = (message["content"] for message in messages if message["metadata"]["origin"] == "prompt")
    replies = [message for message in messages if message["role"] == "assistant"]
    values = {measure: row.value(measure) for measure in _measures(deposit)}
    sample = {
        "id": row.cell,
        "epoch": 1,
        "input": next(prompts, row.task),
        "target": "",
        "messages": messages,
        "events": [],
        "output": {
            "model": "",
            "choices": [{"message": reply, "stop_reason": "stop"} for reply in replies[-1:]],
        },
        "scores": {measure: {"value": value} for measure, value in values.items() if value is not None},
        "metadata": {
            "arm": row.arm,
            "repetition": row.repetition,
            "task": row.task,
            "labels": dict(row.labels),
        },
        "store": {},
        "model_usage": {},
        "attachments": {},
    }
    if row.missing:
        cause = f"The cell is {row.standing}. Its attempts ended as: {', '.join(row.states) or 'none'}."
        sample["error"] = {"message": cause, "traceback": cause, "traceback_ansi": cause}
    return sample


def _summary(sample: Json) -> Json:
    summary = {key: sample[key] for key in ("id", "epoch", "target", "scores", "metadata")}
    error = {"error": sample["error"]["message"]} if "error" in sample else {}
    return summary | error | {"input": sample["input"][:_LONGEST_SUMMARY], "completed": True}


def _messages(events: Iterable[Json]) -> list[Json]:
    """Every session's messages in turn, without those of side calls."""
    messages = []
    for event in events:
        if event["type"] != "message" or event.get("aside"):
            continue
        message = {"id": str(event["id"]), "role": event["role"], "content": event["content"]}
        message["metadata"] = {"session": event.get("session"), "origin": event["origin"]}
        if event.get("calls"):
            message["tool_calls"] = [_call(call) for call in event["calls"]]
        if event["role"] == "tool":
            message |= {"tool_call_id": event.get("call_id"), "function": event.get("tool")}
            if event.get("error"):
                message["error"] = {"type": "unknown", "message": event["content"]}
        messages.append(message)
    return messages


def _call(call: Json) -> Json:
    try:
        arguments = json.loads(call["arguments"].strip() or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        arguments = {"malformed": call["arguments"]}
    return {"id": call["id"], "function": call["name"], "arguments": arguments, "type": "function"}
