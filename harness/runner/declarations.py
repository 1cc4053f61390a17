"""What plug-ins may do: written into the protocol as it is read, and held against each cell as it ends."""

import ast
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import get_args

from harness.canonical import Json
from harness.deposit.folder import Deposit
from harness.errors import BadInput
from harness.protocol import plugins
from harness.protocol.acts import Act
from harness.protocol.model import Protocol
from harness.protocol.parts import Group, find
from harness.protocol.plan import texts_of
from harness.protocol.plugin_code import code_of
from harness.text import choices

_TELLTALES: dict[Act, set[str]] = {
    "write_files": {"workspace", "Workspace", "checkout"},
    "rewrite_results": {"after_tool"},
    "edit_context": {"edit"},
    "write_store": {"knowledge"},
    "log_checks": {"check"},
    "add_turns": {"add", "run_tool"},
    "withhold_tools": {"toolboxes"},
    "end_cells": {"Ended", "play", "work"},
}
"""The names that code must use to do each act."""


def with_declarations(protocol: Protocol, locked: Protocol | None, *, names_its_format: bool) -> Protocol:
    """The protocol's own `may` comes first, and then the class's.

    A protocol that names no format may be older than declarations. So that it still verifies, a plug-in that
    declares nothing gets the acts that its code could do, and keeps them once it is locked.
    """
    if protocol.rules.plugins == "excused":
        return protocol
    may: dict[str, list[Act]] = {}
    for kind, group in protocol.plugins_of(*protocol.arms).items():
        acts = protocol.may.get(kind, find(group, kind).may)
        if acts is None and not names_its_format:
            is_locked = locked and kind in locked.plugins_of(*locked.arms)
            acts = locked.may.get(kind) if locked and is_locked else _acts_in_reach(group, kind)
        if acts:
            may[kind] = _checked(kind, acts)
    return protocol.model_copy(update={"may": may}) if may or protocol.may else protocol


def _checked(kind: str, acts: Sequence[Act]) -> list[Act]:
    known = get_args(Act)
    for act in [acts] if isinstance(acts, str) else acts:
        if act not in known or isinstance(acts, str):
            raise BadInput(
                f"the `may` of {kind} has {act!r}; make it a list of acts, and {choices(str(act), known)}"
            )
    return [act for act in known if act in acts]


def _acts_in_reach(group: Group, kind: str) -> list[Act]:
    """All of them for a class with no file to read, such as one from a notebook."""
    sources = code_of([plugins.target(group, kind) or kind]).files.values()
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    fields = (getattr(node, field, None) for node in nodes for field in ("id", "attr", "name", "value"))
    names = {name for name in fields if isinstance(name, str)}
    return [act for act, telltales in _TELLTALES.items() if names & telltales or not sources]


def undeclared_act(deposit: Deposit, cell: str, events: Sequence[Json]) -> str | None:
    """Why a graded cell will not verify, if a plug-in did what it did not declare. The rules are the verifier's."""
    protocol, planned = deposit.protocol, deposit.planned.get(cell)
    if planned is None or protocol.rules.plugins == "excused" or not protocol.plugins_of(planned["arm"]):
        return None
    from verifier.integrity.launches import LaunchedAttempt
    from verifier.integrity.plan import PlannedCell
    from verifier.logs.arms import LockedArm
    from verifier.logs.conduct import breaches
    from verifier.logs.events import CellLog

    plan, name = deposit.lock.plan, planned["arm"]
    arm = LockedArm(
        plan,
        name,
        texts_of(plan)[name],
        lambda path: (deposit.data / "corpus" / path).read_bytes(),
    )
    attempt = LaunchedAttempt(cell, 1, {}, datetime.now(UTC), 0, state=events[-1]["state"])
    as_planned = PlannedCell(cell, name, planned["repetition"], planned["task"], "", [], "", {}, None)
    for act, line, text in breaches(CellLog(attempt, as_planned, arm, list(events), Counter(), None)):
        if act:
            return (
                f"{cell} will not verify, for its event {line}: {text}. If {' or '.join(arm.plugins)} is meant "
                f"to do that, add `{act}` to its `may`, freeze again, and begin afresh with another --out"
            )
    return None
