"""report.html: fills the templates, and gives each result the pointer that `verify` checks."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from harness.canonical import Json
from harness.deposit import disk
from harness.deposit.event_log import GRADED, LOST
from harness.deposit.spend import Charge, spent
from harness.numerals import cell_value, number, p_value
from harness.protocol.changes import describe
from harness.report import opening, selection, threats, words
from harness.report.caveats import caveats, endings, failing_arms
from harness.report.evidence import Evidence
from harness.report.figures import Plate
from harness.report.sheets import segment, sheets_of
from harness.text import printable, some

MESSAGE_CHARACTERS = 6_000
LISTED = 200
"""The most tasks, or cells that stopped short, that the main page lists."""
_TEMPLATES = Path(__file__).parent / "templates"


def write(evidence: Evidence, plates: Sequence[Plate]) -> str:
    deposit, environment = evidence.deposit, _environment(evidence)
    script = (_TEMPLATES / "report.js").read_text("utf-8")
    return environment.get_template("report.html").render(
        finding=opening.finding(evidence),
        picture=opening.picture(evidence),
        plates=plates,
        caveats=list(caveats(evidence)),
        failing=failing_arms(evidence, excused="gave_up"),
        endings=endings,
        listed=LISTED,
        settings=_settings(evidence),
        worst=selection.worst_cells(evidence),
        widest=[pairs[0] for pairs in selection.widest_pairs(evidence)],
        sheets=sheets_of(evidence, environment),
        costs=_costs(evidence),
        total=spent(disk.entries(deposit.spend_journal)),
        unreported=sum(1 for _ in evidence.events(deposit.launches.every(), "unknown", True)),
        served=deposit.served(),
        style=Markup((_TEMPLATES / "report.css").read_text("utf-8")),
        script=Markup(script),
        script_digest=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _environment(evidence: Evidence) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    deposit, protocol = evidence.deposit, evidence.protocol
    results = evidence.results | {"claims": {entry["id"]: entry for entry in evidence.claims}}
    results |= {"digest": deposit.digest, "lock": deposit.lock.digest}
    environment.filters |= {"number": number, "segment": segment, "base64": _base64, "grade": cell_value}
    environment.filters |= {"count": "{:,}".format, "options": _options, "changes": _changes}
    environment.filters["of"] = lambda key, mapping: mapping[key]
    environment.globals |= {
        "evidence": evidence,
        "deposit": deposit,
        "protocol": protocol,
        "results": results,
        "words": words,
        "some": some,
        "threats": threats,
        "ref": lambda *path: _bound(results, path),
        "placed": lambda *models: opening.placed(deposit, *models),
        "GRADED": GRADED,
        "LOST": LOST,
        "MESSAGE_CHARACTERS": MESSAGE_CHARACTERS,
    }
    return environment


def _bound(results: Json, path: Sequence[str]) -> Markup:
    """A result with its pointer. Templates have no other way to write one."""
    value: Any = results
    for key in path:
        value = value[key]
    if path[-1] == "rehearsal":
        text = words.REHEARSAL
    elif _is_count(path):
        text = f"{value:,}"
    elif path[-1] == "verdict":
        text = value or words.DESCRIPTIVE
    elif path[-1] in ("p", "p_adjusted"):
        text = p_value(value)
    else:
        text = printable(value) if isinstance(value, str) else number(value)
    return Markup('<span data-ref="{}">{}</span>').format("/".join(map(segment, path)), text)


def _is_count(path: Sequence[str]) -> bool:
    if path[0] == "ingests":
        return path[-1] not in ("usd", "seconds")
    return path[0] in ("flow", "looks", "judges") or path[-1] in ("n", "tests")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _settings(evidence: Evidence) -> dict[str, dict[str, Json]]:
    """For each arm and kind of channel, the options that are not the same in every arm."""
    arms = evidence.protocol.arms
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for channel in chain.from_iterable(arm.channels for arm in arms.values()):
        for key, value in channel.items():
            seen[channel["kind"], key].add(repr(value))
    return {
        name: {c["kind"]: {k: v for k, v in c.items() if len(seen[c["kind"], k]) > 1} for c in arm.channels}
        for name, arm in arms.items()
    }


def _options(options: Json) -> str:
    """The options that are set, on one line, without the digests that pin them."""
    chosen = {key: value for key, value in options.items() if value not in (None, {}, [], "")}
    return "; ".join(
        f"{key}: {_option(value)}"
        for key, value in chosen.items()
        if key != "kind" and not key.endswith("sha256")
    )


def _option(value: Any) -> str:
    if isinstance(value, dict):
        text = f"{value.get('kind', '')} ({_options(value)})".removesuffix(" ()").strip()
    elif isinstance(value, list):
        text = ", ".join(map(_option, value))
    else:
        text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if len(text) <= 140 else "see the protocol"


def _changes(changes: list[Json]) -> list[str]:
    """An amendment's diff, with the protocol's own fields before the digests that follow from them."""
    return describe(sorted(changes, key=lambda change: change["path"][:1] != ["protocol"]))


def _costs(evidence: Evidence) -> dict[tuple[str, str], Charge]:
    """All that was charged, lost attempts included: by arm, and by what it was for if that was no planned cell."""
    deposit = evidence.deposit
    journals: dict[tuple[str, str], list[Json]] = {(arm, ""): [] for arm in evidence.protocol.arms}
    for entry in disk.entries(deposit.spend_journal):
        auxiliary = deposit.auxiliary.cells.get(entry["cell"])
        if entry["cell"] is None:
            payer = "", "tool probe"
        elif auxiliary and auxiliary.judge:
            payer = "", f"trial and verdicts of {auxiliary.judge}"
        else:
            payer = deposit.launchable[entry["cell"]]["arm"], "ingests" if auxiliary else ""
        journals.setdefault(payer, []).append(entry)
    return {payer: spent(journal) for payer, journal in journals.items()}
