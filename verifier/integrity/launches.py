"""Check 5, the launch log: which attempts were made, in which run, and whether the rules allowed them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from verifier.faults import Problem, a_few, quote
from verifier.integrity.auxiliary import AuxiliaryCell, AuxiliaryCells
from verifier.integrity.bag import Bag
from verifier.integrity.lock import PlanHistory, judges_of, model_of
from verifier.integrity.looks import Looks
from verifier.integrity.plan import PlannedCell
from verifier.values import NULL, NUMBER, Object, need, parse_time

LAUNCHES = "data/launches.jsonl"

GRADED = frozenset(
    {"completed", "gave_up", "no_progress", "turn_limit", "token_limit", "time_limit"}
    | {"truncated", "malformed", "overflow", "refused", "rule_broken"}
)
LOST = frozenset({"provider_error", "tool_error", "grader_error", "crashed"})
UNCOUNTED = frozenset({"interrupted", "stopped"})
SERVED_FIELDS = ("served", "judge_served", "memory_served")


@dataclass(slots=True)
class LaunchedAttempt:
    """One launch of a cell. `state` is None until the log ends it."""

    cell: str
    number: int
    run: Object
    at: datetime
    launch_line: int
    end_line: int = 0
    state: str | None = None
    seal: str = ""
    served: frozenset[tuple[str, str]] = frozenset()  # Each model's name, after the field that lists it.

    @property
    def folder(self) -> str:
        if self.state in GRADED:
            return f"data/cells/{self.cell}"
        return f"data/attempts/{self.cell}.{self.number}"


@dataclass
class LaunchLog:
    """The runs, and each launched cell's attempts, both in the order of the log."""

    allowed: int  # How many lost attempts lose a cell.
    auxiliary: AuxiliaryCells
    looks: Looks | None
    saved: set[str] = field(default_factory=set)  # The planned cells beyond the final look.
    runs: list[Object] = field(default_factory=list)
    dates: list[datetime] = field(default_factory=list)  # Of each line.
    by_cell: dict[str, list[LaunchedAttempt]] = field(default_factory=dict)

    @property
    def attempts(self) -> list[LaunchedAttempt]:
        return [attempt for attempts in self.by_cell.values() for attempt in attempts]

    def fate(self, cell: str) -> str | None:
        """`graded` or `lost`; None while the cell may still be launched."""
        if (ingest := self.auxiliary.ingest_of.get(cell)) and self.fate(ingest) == "lost":
            return "lost"
        states = [attempt.state for attempt in self.by_cell.get(cell, ())]
        if not GRADED.isdisjoint(states):
            return "graded"
        return "lost" if sum(state in LOST for state in states) >= self.allowed else None

    def is_due(self, cell: AuxiliaryCell, withdrawn: set[str]) -> bool:
        """Whether a finished deposit must have it graded or lost. Saved cells count among `withdrawn`."""
        if cell.kind == "ingest":
            return not withdrawn.issuperset(self.auxiliary.sharers[cell.id])
        if cell.kind == "verdict":
            return self.fate(cell.origin.id) == "graded" and cell.origin.id not in withdrawn
        return True


def read_launches(
    bag: Bag,
    history: PlanHistory,
    cells: dict[str, PlannedCell],
    auxiliary: AuxiliaryCells,
    source: str,
    looks: Looks | None,
) -> LaunchLog:
    findings = bag.findings
    log = LaunchLog(history.protocol["attempts"], auxiliary, looks)
    controls, main_began = history.protocol.get("controls") or (), False
    for place, entry in bag.chain(LAUNCHES, history.digests[0]):
        with findings.guard(place):
            need(entry, type=str, at=str)
            log.dates.append(at := parse_time(entry["at"]))
            if entry["type"] == "run":
                findings.add(place, _run(log, entry, history, source))
            elif not log.runs:
                raise Problem("the log does not begin with a `run`")
            elif entry["type"] == "launch":
                _launch(log, entry, at, cells)
                findings.add(place, _too_early(entry, at, history, log.runs[-1]))
                findings.add(place, _out_of_turn(log, entry["cell"], history))
                findings.add(place, _beyond_the_looks(log, entry["cell"], cells))
            elif entry["type"] == "end":
                _end(log, entry)
            elif entry["type"] == "look":
                findings.add(place, _look(log, entry, place, history, cells))
            if entry["type"] in ("launch", "end") and entry["cell"] in cells:
                if cells[entry["cell"]].arm not in controls:
                    main_began = True
                elif main_began:
                    raise Problem(f"control cell {entry['cell']} ran after a main cell was launched")
    if not log.runs or log.runs[-1]["amendments"] != len(history.amendments):
        findings.problem(LAUNCHES, f"does not end in a run that counts {len(history.amendments)} amendments")
    for attempt in log.attempts:
        if attempt.state is None:
            findings.problem(LAUNCHES, f"attempt {attempt.number} of cell {attempt.cell} never ended")
    if looks:
        findings.add(LAUNCHES, (f"look {number} is missing" for number in looks.missing()))
        log.saved = cells.keys() - looks.study_at(looks.final, cells).keys()
    excused = history.withdrawn | log.saved
    for cell in cells:
        if not log.fate(cell) and cell not in excused:
            findings.problem(LAUNCHES, f"planned cell {cell} is neither graded, lost nor withdrawn")
    for name, each in auxiliary.by_id.items():
        if not log.fate(name) and log.is_due(each, excused):
            findings.problem(LAUNCHES, f"the {each.kind} {name} is due, but is neither graded nor lost")
    return log


def _run(log: LaunchLog, run: Object, history: PlanHistory, source: str) -> Iterator[str]:
    need(run, plan=str, amendments=int, source=str, environment=dict)
    need(run, max_usd=(*NUMBER, NULL), max_tokens=(int, NULL))
    count = run["amendments"]
    counted_before = log.runs[-1]["amendments"] if log.runs else 0
    if not counted_before <= count <= len(history.amendments):
        raise Problem(f"counts {count} amendments: fewer than an earlier run, or more than the deposit holds")
    log.runs.append(run)
    if run["plan"] != history.digests[count]:
        yield f"`plan` is not the digest of the plan after {count} amendments"
    if run["source"] not in (source, *(amendment["source"] for amendment in history.amendments[:count])):
        yield "`source` is neither the identity's nor one that an amendment names"
    for server in run.get("servers") or ():
        for arm in server["arms"]:
            model = model_of(history.plans[count]["protocol"], arm)
            if not model or server["model"] != f"{model['provider']}/{model['name']}":
                yield f"`servers` gives arm {arm} the model {quote(server['model'])}, which the lock does not"


def _launch(log: LaunchLog, entry: Object, at: datetime, cells: dict[str, PlannedCell]) -> None:
    need(entry, cell=str, attempt=int)
    cell = entry["cell"]
    if cell not in cells and cell not in log.auxiliary.by_id:
        raise Problem(f"launches {cell}, which is not a planned cell")
    if fate := log.fate(cell):
        raise Problem(f"launches cell {cell} again after it was {fate}")
    earlier = log.by_cell.get(cell, [])
    run, last = log.runs[-1], earlier[-1] if earlier else None
    if last and last.state is None:
        raise Problem(f"launches cell {cell} again before attempt {len(earlier)} has ended")
    if entry["attempt"] != len(earlier) + 1:
        raise Problem(f"launches attempt {entry['attempt']} of cell {cell}, where {len(earlier) + 1} is next")
    log.by_cell.setdefault(cell, []).append(LaunchedAttempt(cell, entry["attempt"], run, at, len(log.dates)))
    if last and last.state in UNCOUNTED and last.run is run and not run.get("nodes"):
        raise Problem(f"launches cell {cell} again in the very run that was {last.state}")


def _too_early(entry: Object, at: datetime, history: PlanHistory, run: Object) -> Iterator[str]:
    for number, date in enumerate(history.dates[: run["amendments"] + 1]):
        if at < date:
            what = f"amendment {number}, which its run counts" if number else "the freeze"
            yield f"cell {entry['cell']} is dated {entry['at']}, before {what}"


def _out_of_turn(log: LaunchLog, cell: str, history: PlanHistory) -> Iterator[str]:
    """A cell waits for its ingest, and a verdict for its origin and its judge's trial."""
    if (ingest := log.auxiliary.ingest_of.get(cell)) and log.fate(ingest) != "graded":
        yield f"launches cell {cell} before its ingest {ingest} is graded"
    auxiliary = log.auxiliary.by_id.get(cell)
    if auxiliary is None or auxiliary.judge is None:
        return
    if auxiliary.judge not in judges_of(history.plans[log.runs[-1]["amendments"]]["protocol"]):
        yield f"launches {cell} in a run whose plan does not have that judge"
    if auxiliary.kind == "verdict":
        if log.fate(auxiliary.origin.id) != "graded":
            yield f"launches the verdict {cell} before its origin is graded"
        if not log.fate(log.auxiliary.trial_of[auxiliary.judge]):
            yield f"launches the verdict {cell} before its judge's trial is graded or lost"


def _beyond_the_looks(log: LaunchLog, cell: str, cells: dict[str, PlannedCell]) -> Iterator[str]:
    if log.looks:
        origin = cells[cell] if cell in cells else log.auxiliary.by_id[cell].origin
        yield from log.looks.launch_problems(cell, origin)


def _look(
    log: LaunchLog, entry: Object, place: str, history: PlanHistory, cells: dict[str, PlannedCell]
) -> Iterator[str]:
    if log.looks is None:
        raise Problem("is a `look`, but this study has no looks")
    next_number = log.looks.latest + 1
    look = log.looks.record(entry, place, log.runs[-1]["amendments"])
    if look.number != next_number:
        yield f"look {look.number} is out of order: look {next_number} is next"
    # A look waits only for what the plan of its own run calls for, and for nothing that is beyond it.
    seen = log.looks.study_at(look.number, cells)
    excused = history.withdrawn_by(look.amendments) | (cells.keys() - seen.keys())
    judges = judges_of(history.plans[look.amendments]["protocol"])
    due = [name for name in seen if name not in excused]
    for name, each in log.auxiliary.by_id.items():
        if each.origin.id in seen and each.judge in (None, *judges) and log.is_due(each, excused):
            due.append(name)
    if waiting := [name for name in due if not log.fate(name)]:
        yield f"look {look.number} comes too early, before these are graded or lost: {a_few(waiting)}"


def _end(log: LaunchLog, entry: Object) -> None:
    need(entry, cell=str, attempt=int, state=str, seal=str, served=list)
    attempts = log.by_cell.get(entry["cell"])
    if not attempts or attempts[-1].number != entry["attempt"] or attempts[-1].state is not None:
        raise Problem(f"ends attempt {entry['attempt']} of cell {entry['cell']}, which is not under way")
    if entry["state"] not in GRADED | LOST | UNCOUNTED:
        raise Problem(f"{quote(entry['state'])} is not an end state")
    attempt = attempts[-1]
    attempt.served = frozenset((key, str(name)) for key in SERVED_FIELDS for name in entry.get(key, ()))
    attempt.state, attempt.seal, attempt.end_line = entry["state"], entry["seal"], len(log.dates)
    if attempt.cell in log.auxiliary.by_id and attempt.state in GRADED - {"completed"}:
        raise Problem(
            f"ends {attempt.cell} as {attempt.state}, but an auxiliary cell is graded only as completed"
        )
