"""The pages behind the report: a list for each arm and claim, and a sheet for each repetition and cell.

The first sheets are plain HTML, and read without JavaScript. The rest are the same HTML, compressed, which the
page's script unpacks when a link leads to one. So a study of any size keeps every cell, and opens at once.
"""

import base64
import gzip
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import quote

from jinja2 import Environment
from markupsafe import Markup

from harness.analysis.derived import Sets
from harness.analysis.rows import CellRow
from harness.deposit.event_log import GRADED
from harness.report.evidence import Evidence
from harness.report.outcomes import Outcome, outcome_of
from harness.report.selection import in_order_of_interest
from harness.report.transcript import transcript

PLAIN_BYTES = 4_000_000
TRANSCRIPT_BYTES = 24_000_000
"""Both count HTML before it is compressed."""
BUNDLE_BYTES = 250_000
MOST_MISSES = 20
"""Once so many transcripts have not fitted, no more are tried."""
_BUNDLE = re.compile(r'(<template data-sheets="[^"]*">)([\w+/=]*)')


class Bundle(NamedTuple):
    ids: list[str]
    packed: str


@dataclass
class Sheets:
    plain: list[Markup] = field(default_factory=list)
    bundles: list[Bundle] = field(default_factory=list)
    transcripts: set[str] = field(default_factory=set)
    """The cells whose sheets have theirs."""
    _room: int = field(default_factory=lambda: PLAIN_BYTES)
    _waiting: dict[str, str] = field(default_factory=dict)
    _waiting_bytes: int = 0

    def add(self, name: str, html: str) -> None:
        if len(html) <= self._room:
            self.plain.append(Markup(html))
            self._room -= len(html)
            return
        self._waiting[name], self._waiting_bytes = html, self._waiting_bytes + len(html)
        if self._waiting_bytes > BUNDLE_BYTES:
            self.pack()

    def pack(self) -> None:
        if self._waiting:
            data = gzip.compress("".join(self._waiting.values()).encode(), compresslevel=6, mtime=0)
            self.bundles.append(Bundle(list(self._waiting), base64.b64encode(data).decode()))
        self._waiting, self._waiting_bytes = {}, 0


def unpacked(page: str) -> str:
    """The page with its bundles written out. Two builds of zlib may compress the same text differently."""

    def written_out(found: re.Match[str]) -> str:
        with gzip.open(io.BytesIO(base64.b64decode(found[2]))) as bundle:
            return found[1] + bundle.read(2 * TRANSCRIPT_BYTES).decode()

    return _BUNDLE.sub(written_out, page)


def sheets_of(evidence: Evidence, environment: Environment) -> Sheets:
    sheets = Sheets()
    for name, html in _in_order(evidence, environment.get_template("sheets.html").module, sheets.transcripts):
        sheets.add(name, str(html))
    sheets.pack()
    return sheets


def _in_order(evidence: Evidence, macros: Any, with_transcripts: set[str]) -> Iterator[tuple[str, Markup]]:
    """The most wanted come first, since those are the ones that need no script."""
    repetitions: dict[int, list[CellRow]] = defaultdict(list)
    for rows in evidence.rows.values():
        for row in rows:
            repetitions[row.repetition].append(row)
    for arm, rows in evidence.rows.items():
        yield f"arm-{segment(arm)}", macros.arm_sheet(arm, rows)
    for claim in evidence.claims:
        pairs = [(n, {row.arm: row for row in rows}) for n, rows in sorted(repetitions.items())]
        yield f"cells-of-{segment(claim['id'])}", macros.claim_sheet(claim, pairs)
    if evidence.mode == "imported":
        return

    sets, cells = Sets(evidence.deposit), list(in_order_of_interest(evidence))
    outcomes: dict[str, Outcome] = {row.cell: outcome_of(row, sets, evidence.protocol) for row in cells}
    unsheeted = dict(repetitions)
    room, misses = TRANSCRIPT_BYTES, 0
    for row in cells:
        others, outcome = repetitions[row.repetition], outcomes[row.cell]
        if unsheeted.pop(row.repetition, None):
            yield f"repetition-{row.repetition}", macros.repetition_sheet(others, outcomes)
        html = None
        if row.states and misses < MOST_MISSES:
            html = macros.cell_sheet(row, outcome, others, _attempts(evidence, row))
            if len(html) <= room:
                room -= len(html)
                with_transcripts.add(row.cell)
            else:
                html, misses = None, misses + 1
        yield f"cell-{row.cell}", html or macros.cell_sheet(row, outcome, others, [])


def _attempts(evidence: Evidence, row: CellRow) -> list[tuple[object, object]]:
    deposit, told = evidence.deposit, evidence.stories.get(row.cell, [])
    return [
        (each, transcript(deposit.events(each), told if each.state in GRADED else ()))
        for each in deposit.launches.of(row.cell)
    ]


def segment(name: str) -> str:
    """A name as part of an id or a pointer."""
    return quote(name, safe="", errors="surrogatepass")
