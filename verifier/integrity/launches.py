"""The launch log: which attempts were made, in which run, and whether the rules allowed them."""

from dataclasses import dataclass, field
from datetime import datetime

from verifier.faults import Fault, Findings, brief
from verifier.integrity.bag import Bag
from verifier.integrity.lock import History
from verifier.values import NULL, NUMBER, Object, moment, need

LAUNCHES = "data/launches.jsonl"

GRADED = frozenset(
    {"completed", "gave_up", "no_progress", "turn_limit", "token_limit", "time_limit"}
    | {"truncated", "malformed", "overflow", "refused", "rule_broken"}
)
LOST = frozenset({"provider_error", "tool_error", "grader_error", "crashed"})
UNCOUNTED = frozenset({"interrupted", "stopped"})


@dataclass(slots=True)
class Attempt:
    """One launch of a cell. `state` is None until the log ends it."""

    cell: str
    number: int
    run: Object
    at: datetime
    state: str | None = None
    seal: str = ""
    served: tuple[str, ...] = ()
    judge_served: tuple[str, ...] = ()

    @property
    def folder(self) -> str:
        return (
            f"data/cells/{self.cell}" if self.state in GRADED else f"data/attempts/{self.cell}.{self.number}"
        )


@dataclass
class Launches:
    """The runs, and each launched cell's attempts, both in the order of the log."""

    allowed: int
    runs: list[Object] = field(default_factory=list)
    by_cell: dict[str, list[Attempt]] = field(default_factory=dict)

    @property
    def attempts(self) -> list[Attempt]:
        return [attempt for attempts in self.by_cell.values() for attempt in attempts]

    def counted_before_launch(self, amendments: int) -> int:
        """How many of the amendments a run had counted when the first cell was launched."""
        first = next(iter(self.by_cell.values()), None)
        return int(first[0].run["amendments"]) if first else amendments

    def fate(self, cell: str) -> str | None:
        """`graded` or `lost`; None while the cell may still be launched."""
        states = [attempt.state for attempt in self.by_cell.get(cell, ())]
        if not GRADED.isdisjoint(states):
            return "graded"
        return "lost" if sum(state in LOST for state in states) >= self.allowed else None


def read_launches(bag: Bag, history: History, cells: dict[str, Object], source: str) -> Launches:
    findings = bag.findings
    log = Launches(history.protocol["attempts"])
    controls, main_began = history.protocol.get("controls") or (), False
    with findings.guard(LAUNCHES):
        for place, entry in bag.chain(LAUNCHES, history.digests[0]):
            with findings.guard(place):
                need(entry, type=str, at=str)
                at = moment(entry["at"])
                if entry["type"] == "run":
                    _run(log, entry, history, source, place, findings)
                elif not log.runs:
                    raise Fault("the log does not begin with a `run`")
                elif entry["type"] == "launch":
                    _launch(log, entry, at, cells)
                    _check_date(entry, at, history, log.runs[-1], place, findings)
                elif entry["type"] == "end":
                    _end(log, entry)
                if entry["type"] in ("launch", "end"):
                    if cells[entry["cell"]]["arm"] not in controls:
                        main_began = True
                    elif main_began:
                        raise Fault(f"control cell {entry['cell']} ran after a main cell was launched")
    if not log.runs or log.runs[-1]["amendments"] != len(history.amendments):
        findings.problem(LAUNCHES, f"does not end in a run that counts {len(history.amendments)} amendments")
    for attempt in log.attempts:
        if attempt.state is None:
            findings.problem(LAUNCHES, f"attempt {attempt.number} of cell {attempt.cell} never ended")
    withdrawn = history.withdrawn
    for cell in cells:
        if not log.fate(cell) and cell not in withdrawn:
            findings.problem(LAUNCHES, f"planned cell {cell} is neither graded, lost nor withdrawn")
    return log


def _run(log: Launches, run: Object, history: History, source: str, place: str, findings: Findings) -> None:
    need(run, plan=str, amendments=int, source=str, environment=dict)
    need(run, max_usd=(*NUMBER, NULL), max_tokens=(int, NULL))
    count = run["amendments"]
    if not (log.runs[-1]["amendments"] if log.runs else 0) <= count <= len(history.amendments):
        raise Fault(f"counts {count} amendments: fewer than an earlier run, or more than the deposit holds")
    log.runs.append(run)
    if run["plan"] != history.digests[count]:
        findings.problem(place, f"`plan` is not the digest of the plan after {count} amendments")
    if run["source"] not in (source, *(amendment["source"] for amendment in history.amendments[:count])):
        findings.problem(place, "`source` is neither the identity's nor one that an amendment names")


def _launch(log: Launches, entry: Object, at: datetime, cells: dict[str, Object]) -> None:
    need(entry, cell=str, attempt=int)
    cell = entry["cell"]
    if cell not in cells:
        raise Fault(f"launches {cell}, which is not a planned cell")
    if fate := log.fate(cell):
        raise Fault(f"launches cell {cell} again after it was {fate}")
    earlier = log.by_cell.get(cell, [])
    if earlier and earlier[-1].state is None:
        raise Fault(f"launches cell {cell} again before attempt {len(earlier)} has ended")
    if entry["attempt"] != len(earlier) + 1:
        raise Fault(f"launches attempt {entry['attempt']} of cell {cell}, where {len(earlier) + 1} is next")
    run, last = log.runs[-1], earlier[-1] if earlier else None
    log.by_cell.setdefault(cell, []).append(Attempt(cell, entry["attempt"], run, at))
    if last and last.state in UNCOUNTED and last.run is run and not run.get("nodes"):
        raise Fault(f"launches cell {cell} again in the very run that was {last.state}")


def _check_date(
    entry: Object, at: datetime, history: History, run: Object, place: str, findings: Findings
) -> None:
    for number, date in enumerate(history.dates[: run["amendments"] + 1]):
        if at < date:
            what = f"amendment {number}, which its run counts" if number else "the freeze"
            findings.problem(place, f"cell {entry['cell']} is dated {entry['at']}, before {what}")


def _end(log: Launches, entry: Object) -> None:
    need(entry, cell=str, attempt=int, state=str, seal=str, served=list)
    attempts = log.by_cell.get(entry["cell"])
    if not attempts or attempts[-1].number != entry["attempt"] or attempts[-1].state is not None:
        raise Fault(f"ends attempt {entry['attempt']} of cell {entry['cell']}, which is not under way")
    if not any(entry["state"] in states for states in (GRADED, LOST, UNCOUNTED)):
        raise Fault(f"{brief(entry['state'])} is not an end state")
    attempt = attempts[-1]
    attempt.served = tuple(sorted({str(name) for name in entry["served"]}))
    attempt.judge_served = tuple(sorted({str(name) for name in entry.get("judge_served", ())}))
    attempt.state, attempt.seal = entry["state"], entry["seal"]
