"""The formats, as one table of defaults. Nothing else asks which format a study has: code reads the options.

An option's own default is its value in format 1, which is also what a lock means by leaving it out. A later
format writes its defaults into the protocol as that is read, so the lock holds them.
"""

from typing import Literal

from harness.canonical import Json
from harness.protocol.base import Spec, added

Format = Literal[1, 2]
NEWEST: Format = 2

DEFAULTS: dict[int, dict[str, Json]] = {
    1: {},
    2: {
        "rules": {
            "lock": "compact",
            "join_messages": "always",
            "answers": "careful",
            "reservations": "null_value",
            "threats": "withhold",
            "audit": "any_script",
            "intervals": "decisive",
            "plugins": "declared",
            "launches": "in_order",
            "stores": "named",
        },
        "claims": {"equivalence": "bounded"},
        "channel.mcp": {"results": "whole", "empty_cursor": "continues"},
        "channel.compaction": {"latest": 0},
        "channel.extension": {"loads": "entry_points"},
        "agent.command": {"pass_through": True},
        "agent.pi": {"pass_through": True},
        "retriever.sparse": {"words": "any_script"},
        "retriever.hybrid": {"words": "any_script"},
        "workload.questions": {"gold": "as_typed", "folders": "as_kept", "words": "any_script"},
        "workload.trace": {"folders": "as_kept"},
        "workload.scenarios": {"gold": "as_typed"},
        "workload.chain": {"gold": "as_typed", "words": "any_script"},
        "workload.decisions": {"words": "any_script", "rule_keys": "unnamed", "grep_offsets": True},
        "workload.ledger": {"words": "any_script", "phrasing": "explicit", "look_alikes": 47},
    },
}
"""For each format, the defaults of `rules`, of claims and of parts, which are named as in `channel.recommend`."""


class Rules(Spec):
    """The rules of the harness itself that differ between formats."""

    lock: Literal["by_cell", "compact"] = added("by_cell")
    """Whether the lock repeats its digests for every cell, or holds each once."""
    join_messages: Literal["when_refused", "always"] = added("when_refused")
    """When user or system messages in a row are sent as one: once the server has refused them, or from the start."""
    answers: Literal["first_line", "careful"] = added("first_line")
    """How answers are read and values found: see docs/format/grading.md."""
    reservations: Literal["summed", "null_value"] = added("summed")
    """Whether a measure of cost counts what was reserved for a call of unknown usage, or is null."""
    threats: Literal["note", "withhold"] = added("note")
    """Whether a threat is only named beside the verdict, or withholds it: see docs/format/threats.md."""
    audit: Literal["ascii", "any_script"] = added("ascii")
    """Whether the leak audit reads every script, and logs the values that it skips."""
    intervals: Literal["marginal", "decisive"] = added("marginal")
    """Whether a claim has only its unadjusted interval, or also the one that agrees with its verdict."""
    plugins: Literal["excused", "declared"] = added("excused")
    """Whether any plug-in waives every rule of conduct for its arm, or only those that `may` names."""
    launches: Literal["within_jobs", "in_order"] = added("within_jobs")
    """Whether a verifier lets parallel jobs overtake each other as they launch."""
    stores: Literal["unnamed", "named"] = added("unnamed")
    """Whether the lock names each arm's store, so that a verifier can hold its logs to it."""


def defaults_under(number: int, locked: Json | None) -> dict[str, Json]:
    """A format's defaults, less any that it gained after this protocol was locked in it."""
    defaults = DEFAULTS[number]
    if locked is None or locked["format"] != number:
        return defaults
    kept = {}
    for name, options in defaults.items():
        users = _users(name, locked)
        kept[name] = {
            option: value
            for option, value in options.items()
            if not users or any(option in user for user in users)
        }
    return kept


def _users(name: str, locked: Json) -> list[Json]:
    """The places in a locked protocol into which one row of the table was written."""
    group, _, kind = name.partition(".")
    if group == "rules":
        return [locked.get("rules", {})]
    arms = locked.get("arms", {}).values()
    parts = {
        "workload": [locked.get("workload") or {}],
        "agent": [(locked.get("worker") or {}).get("agent") or {}],
        "channel": [channel for arm in arms for channel in arm.get("channels", [])],
    }
    return [part for part in parts.get(group, []) if part.get("kind") == kind]
