"""How far a consistent deposit can be believed: what ties it to the outside, and what a reader must know."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from verifier.faults import Findings, some
from verifier.integrity.bag import MANIFEST
from verifier.integrity.launches import LAUNCHES, LOST, UNCOUNTED, Launches
from verifier.integrity.lock import AMENDMENTS, LOCK, History
from verifier.integrity.proofs import STAMP
from verifier.integrity.provenance import is_rehearsal
from verifier.logs.arms import model_of
from verifier.values import Object, canonical

REHEARSAL = "rehearsal: not evidence about a language model"

_MODES = {
    "smoke": "smoke run: only repetition 1 was planned, and no claim is confirmatory",
    "imported": "imported from another harness's table: the values are as given, and every claim is post hoc",
}


def check_expected(
    expect: str | None, deposit: str | None, history: History, blind: int, findings: Findings
) -> None:
    """Tie the deposit to a published digest. One that blind amendments have overtaken does not pass."""
    if expect is None:
        findings.notes.append(
            "no published digest was given (--expect), so the plan is the deposit's own word"
        )
        return
    if expect == deposit:
        findings.notes.append("the expected digest is the deposit's: it covers every file under data/")
        return
    if expect not in history.digests:
        known = f"the lock's digest is {history.digests[0]}, and that of {MANIFEST} is {deposit}"
        findings.problem(LOCK, f"nothing here has the expected digest {expect}: {known}")
        return
    if any(amendment["withdraws"] for amendment in history.amendments[:blind]):
        fault = "a blind amendment withdraws cells, which the expected digest does not cover"
        findings.problem(AMENDMENTS, f"{fault}; only the deposit digest {deposit} would")
    if expect in history.digests[blind:]:
        findings.notes.append("the expected digest covers the registered plan, but not what the cells did")
    else:
        fault = "blind amendments changed the plan after the expected digest, which does not cover them"
        findings.problem(AMENDMENTS, f"{fault}; the registered plan's digest {history.digests[blind]} would")


def check_dates(
    stamp: datetime | None, proved: bool, history: History, blind: int, launches: Launches, findings: Findings
) -> None:
    for attempt in launches.attempts:
        if stamp and attempt.at < stamp:
            findings.problem(LAUNCHES, f"cell {attempt.cell} was launched before the time stamp in {STAMP}")
    if not (stamp and proved):
        findings.notes.append("dates are self-reported: no time stamp was checked against --tsa-roots")
        return
    findings.notes.append(
        f"the lock existed by {stamp:%Y-%m-%dT%H:%M:%SZ}; every other date is self-reported"
    )
    if history.digests[blind] != history.digests[0]:
        findings.notes.append("the time stamp does not cover the blind amendments that changed the plan")


def about_the_plan(mode: str, history: History, blind: int) -> Iterator[str]:
    protocol = history.protocol
    if is_rehearsal(protocol):
        yield REHEARSAL
    if mode in _MODES:
        yield _MODES[mode]
    if isinstance(replicates := protocol.get("replicates"), dict) and replicates.get("run_id") is None:
        yield "this replication was not registered beforehand"
    if prior := protocol.get("prior_runs"):
        yield f"the protocol declares runs made before the freeze: {canonical(prior)}"
    for number, amendment in enumerate(history.amendments, 1):
        name = f"amendment {number} ({'blind' if number <= blind else 'not blind'})"
        yield f"{name}: {amendment['reason']}"
        if amendment["withdraws"]:
            yield f"{name} withdraws {some(amendment['withdraws'])}"
        for finding in amendment["findings"]:
            yield f"review of claim {finding['claim']}: {finding['finding']} Response: {finding['response']}"


def about_the_models(protocol: Object, cells: dict[str, Object], launches: Launches) -> Iterator[str]:
    served: dict[tuple[str, str], set[str]] = {}
    for attempt in launches.attempts:
        if model := model_of(protocol, cells[attempt.cell]["arm"]):
            served.setdefault((model["provider"], model["name"]), set()).update(filter(None, attempt.served))
    for names in served.values():
        if len(names) > 1:
            yield f"the served model changed during the study: {some(sorted(names))}"


def about_the_runs(identity: Object, launches: Launches) -> Iterator[str]:
    attempts, runs = launches.attempts, launches.runs
    if len(served := sorted({name for attempt in attempts for name in attempt.judge_served})) > 1:
        yield f"the judge's served model changed during the study: {some(served)}"
    if len({run["source"] for run in runs}) > 1:
        yield "the harness's source changed during the study"
    environments = [identity["environment"], *(run["environment"] for run in runs)]
    for field, name in (("git", "git revision"), ("python", "Python version")):
        if len(seen := dict.fromkeys(str(environment.get(field)) for environment in environments)) > 1:
            yield f"the {name} changed during the study: {some(seen)}"
    versions = [set((environment.get("dependencies") or {}).items()) for environment in environments]
    if changed := {name for name, _ in set.union(*versions) - set.intersection(*versions)}:
        yield f"dependencies changed during the study: {some(sorted(changed))}"
    if any(environment.get("dirty") for environment in environments):
        yield "the harness had uncommitted changes; the deposit holds the source that ran"
    for state, count in sorted(Counter(a.state for a in attempts if a.state in LOST | UNCOUNTED).items()):
        cells = dict.fromkeys(attempt.cell for attempt in attempts if attempt.state == state)
        yield f"attempts that ended as {state} and were not graded: {count} ({some(cells)})"
    if any(run.get("sandbox") == "none" for run in runs):
        yield "code ran without a sandbox, so a worker could have read the graders, the gold and other cells"
    for run in runs:
        if run.get("supersedes"):
            yield f"this deposit carries on from, and supersedes, deposit {run['supersedes']}"


def about_the_sets(derived: Object, cells: dict[str, Object]) -> Iterator[str]:
    for name, sets in derived.items():
        tasks = sorted({cell["task"] for cell in cells.values()})
        found = {
            task: " ".join(sets[task]) or "none" if task in sets else "no graded control" for task in tasks
        }
        yield f"the controls derive {name}: {some(f'{task} ({names})' for task, names in found.items())}"
