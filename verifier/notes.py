"""What a reader must know before citing a deposit, though none of it breaks a rule."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from verifier.faults import a_few
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.launches import LOST, UNCOUNTED
from verifier.integrity.lock import model_of
from verifier.values import Object

WHAT_HASHES_SHOW = (
    "hashes show consistency, not honesty: a hidden rerun or a wholly consistent fabrication would pass"
)


def about_the_plan(deposit: OpenDeposit) -> Iterator[str]:
    protocol = deposit.protocol
    if deposit.history.is_rehearsal:
        yield "rehearsal: not evidence about a language model"
    if deposit.identity["mode"] == "smoke":
        yield "smoke run: only repetition 1 was planned, and no claim is confirmatory"
    if deposit.identity["mode"] == "imported":
        yield "imported from another harness's table: the values are as given, and every claim is post hoc"
    if isinstance(replicates := protocol.get("replicates"), dict) and replicates.get("run_id") is None:
        yield "this replication was not registered beforehand"
    for run in protocol.get("prior_runs") or ():
        deposit_digest = f" (deposit {run['digest']})" if run.get("digest") else ""
        yield f"a run of {run['cells']} cells{deposit_digest} is declared before the freeze: {run['note']}"
    for number, amendment in enumerate(deposit.history.amendments, 1):
        name = f"amendment {number} ({'blind' if number <= deposit.blind else 'not blind'})"
        yield f"{name}: {amendment['reason']}"
        if amendment["withdraws"]:
            yield f"{name} withdraws {a_few(amendment['withdraws'])}"
        for finding in amendment["findings"]:
            yield f"review of claim {finding['claim']}: {finding['finding']} Response: {finding['response']}"


def about_the_runs(deposit: OpenDeposit) -> Iterator[str]:
    attempts, runs = deposit.launches.attempts, deposit.launches.runs
    yield from _changed_models(deposit)
    if len({run["source"] for run in runs}) > 1:
        yield "the harness's source changed during the study"
    environments = [deposit.identity["environment"], *(run["environment"] for run in runs)]
    for field, name in (("git", "git revision"), ("python", "Python version")):
        if len(seen := dict.fromkeys(str(environment.get(field)) for environment in environments)) > 1:
            yield f"the {name} changed during the study: {a_few(seen)}"
    versions = [set((environment.get("dependencies") or {}).items()) for environment in environments]
    if changed := {name for name, _ in set.union(*versions) - set.intersection(*versions)}:
        yield f"dependencies changed during the study: {a_few(sorted(changed))}"
    if any(environment.get("dirty") for environment in environments):
        yield "the harness had uncommitted changes; the deposit holds the source that ran"
    for state, count in sorted(Counter(a.state for a in attempts if a.state in LOST | UNCOUNTED).items()):
        cells = dict.fromkeys(attempt.cell for attempt in attempts if attempt.state == state)
        yield f"attempts that ended as {state} and were not graded: {count} ({a_few(cells)})"
    if any(run.get("sandbox") == "none" for run in runs):
        yield "code ran without a sandbox, so a worker could have read the graders, the gold and other cells"
    for run in runs:
        if run.get("supersedes"):
            yield f"this deposit carries on from, and supersedes, deposit {run['supersedes']}"


def _changed_models(deposit: OpenDeposit) -> Iterator[str]:
    seen: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # By what was seen, and of which model.
    of_memory: set[str] = set()
    for attempt in deposit.launches.attempts:
        model = model_of(deposit.protocol, deposit.cell(attempt.cell).arm)
        auxiliary = deposit.auxiliary.by_id.get(attempt.cell)
        judge = auxiliary.judge if auxiliary and auxiliary.judge else "judge"
        for field, name in attempt.served:
            if field == "memory_served":
                of_memory.add(name)
            elif field == "judge_served":
                seen["judge's served model", judge].add(name)
            elif model and name:
                seen["served model", f"{model['provider']}/{model['name']}"].add(name)
    memory = deposit.protocol.get("memory") or {}
    if len(of_memory - {""}) > sum(memory.get(role) is not None for role in ("model", "embedder")):
        seen["memory's served model or embedder", ""] = of_memory - {
            ""
        }  # The launch log lists both together.
    for run in deposit.launches.runs:
        for server in run.get("servers") or ():
            if weights := (server.get("ollama") or {}).get("weights"):
                seen[f"weights of {server['model']}", ""].add(weights)
    for (what, _), names in seen.items():
        if len(names) > 1:
            yield f"the {what} changed during the study: {a_few(sorted(names))}"


def about_the_looks(looks: Object) -> Iterator[str]:
    """`looks` is the recomputed field of claims.json."""
    if looks.get("reason") == "efficacy":
        yield "the study stopped early for efficacy, so its estimates are biased away from zero"
    elif looks.get("reason") == "futility":
        yield "the study stopped early for futility, which does not show that there is no effect"


def about_the_sets(deposit: OpenDeposit, derived: Object) -> Iterator[str]:
    for name, sets in derived.items():
        shown = dict.fromkeys(sorted({cell.task for cell in deposit.analysed.values()}), "no graded control")
        shown |= {task: " ".join(names) or "none" for task, names in sets.items()}
        yield f"the controls derive {name}: {a_few(f'{task} ({names})' for task, names in shown.items())}"
