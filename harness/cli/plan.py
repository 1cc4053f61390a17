"""A study in the terminal, before it runs. Only `--rehearse` runs a plug-in or a program that it names."""

from pathlib import Path
from typing import Annotated

from typer import Option

from harness.cli.arguments import Model, P
from harness.cli.terminal import REHEARSAL, say, table, warn
from harness.deposit.spend import Charge, total
from harness.errors import BadInput
from harness.memory.store import residue
from harness.numerals import number
from harness.protocol import plugins
from harness.protocol.changes import summary
from harness.protocol.lock import Lock, beside
from harness.protocol.plan import PlannedCell
from harness.protocol.shipped import shipped
from harness.runner import freezing, outlook
from harness.runner.soundness import soundness
from harness.runner.study import Study
from harness.session.interfaces import Workload
from harness.session.workspace import Workspace

_SCRIPTS = "Running it runs this code of its corpus. Without bubblewrap, a rehearsal does so with no sandbox:"


def list_() -> None:
    locks = {name: Lock.read(*beside(path)) for name, path in shipped().items()}
    rows = ([name, len(lock.cells), lock.plan["protocol"]["title"]] for name, lock in locks.items())
    table(["study", ">cells", "title"], rows)


def plan(
    name: P,
    model: Model = None,
    pilot: Annotated[
        Path | None, Option(metavar="DIR", help="Take effects, spread and cost from this deposit.")
    ] = None,
    power: Annotated[
        float | None, Option(metavar="X", help="Find the repetitions that give this power.")
    ] = None,
    rehearse: Annotated[
        bool,
        Option("--rehearse", help="Play it with both scripted workers. This runs the code that it names."),
    ] = False,
) -> None:
    if power is not None and not 0.05 < power < 1:
        raise BadInput(f"--power is {power:g}; give a share such as 0.8")
    inputs: list[str] = []
    protocol, path = freezing.parse(name, inert=True, note=inputs.append)
    with plugins.reading(path.parent, inert=True):
        study = Study(protocol)
        planned = freezing.with_model(study, model) if model else study
        runs = [f"plug-in {each}" for each in plugins.named(protocol.as_json())]
        runs += dict.fromkeys(
            each for arm in protocol.arms for part in study.parts(arm) for each in part.programs()
        )
        known = all(isinstance(workload, Workload) for workload in study.workloads.values())
        cells = list(study.cells()) if known else []
        _show_arms(study)
        _show_inputs(study, inputs + study.remarks())
        _show_power(study, cells)
        if pilot or power or protocol.looks:
            from harness.cli.sizing import show_sizing

            show_sizing(planned, cells, pilot, power)
        _show_cost(planned)
        _show_code("Freezing or running it runs this code, which `plan` has not:", runs)
        _show_code(_SCRIPTS, [script for script in _scripts(study) if script not in runs])
        _show_lock(name, path, None if runs else study)
        for warning in outlook.warnings(planned, cells):
            warn(f"Warning: {warning}")
        if known:
            soundness(planned).require()
    if rehearse:
        from harness.cli.rehearsal import show_rehearsals

        show_rehearsals(freezing.load(name)[0])


def _scripts(study: Study) -> list[str]:
    workloads = (each for each in study.workloads.values() if isinstance(each, Workload))
    return list(dict.fromkeys(script for workload in workloads for script in workload.scripts()))


def _show_code(heading: str, items: list[str]) -> None:
    if items:
        say("\n  ".join([heading, *items]))


def _show_arms(study: Study) -> None:
    protocol = study.protocol
    say(f"{protocol.title or protocol.name}\n")
    kinds = {name: ", ".join(each["kind"] for each in arm.channels) for name, arm in protocol.arms.items()}
    table(
        ["arm", ">cells", "channels"],
        ([a, protocol.repetitions_of(a), k or "none"] for a, k in kinds.items()),
    )


def _show_inputs(study: Study, remarks: list[str]) -> None:
    """What was read from the user's own files, and how much of it an arm with `touch` can be handed."""
    if not remarks:
        return
    say("\n".join(remarks))
    for arm, spec in study.protocol.arms.items():
        if any(channel["kind"] == "touch" for channel in spec.channels):
            instance = study.instance(arm, 1)
            notes = len(instance.knowledge.articles)
            reached = notes - len(residue(instance.knowledge, Workspace(instance.files)))
            say(
                f"In {arm}, touch can reach {reached:,} of {notes:,} notes: those named after a file or a folder."
            )
            break
    say()


def _show_power(study: Study, cells: list[PlannedCell]) -> None:
    if outlooks := outlook.powers(study, cells):
        rows = (
            [name, o.n, number(o.power), number(o.detectable), o.assumptions] for name, o in outlooks.items()
        )
        table(["claim", ">n", ">power", ">detectable at 80%", "assumptions"], rows)


def _show_cost(study: Study) -> None:
    protocol, models = study.protocol, " and ".join(study.protocol.models)
    cells = [arm for arm in protocol.arms for _ in range(protocol.repetitions_of(arm))]
    each = {arm: outlook.most_per_attempt(study, arm) for arm in protocol.arms}
    most = total(each[arm] for arm in cells)
    say(f"{len(cells):,} cells on {models}.")
    if protocol.rehearsal:
        free = "The worker costs" if protocol.other_models else "They cost"
        say(f"{free} nothing. {REHEARSAL} Add --model to see what a real one could cost.")
    else:
        say(f"If every cell ran to its limits: {_priced(most)}.")
    if not protocol.paid:
        return
    if calls := study.judge_calls():
        judging, judge = (
            _priced(outlook.most_for_judging(study)),
            protocol.judge.label if protocol.judge else models,
        )
        say(f"Judging adds up to {calls:,} calls to {judge}, and at most {judging}.")
    for judge, (count, charge) in outlook.most_for_verdicts(study).items():
        label = protocol.other_models[judge].label if judge in protocol.other_models else models
        say(f"Verdicts and their trial add up to {count:,} calls to {label}, and at most {_priced(charge)}.")
    if protocol.arms_with_systems:
        say("A memory system's own calls are known only once it runs: try it with --smoke.")
    say(f"Failed tries, and up to {protocol.attempts} attempts a cell, come on top; --max-usd caps it all.")


def _priced(charge: Charge) -> str:
    return f"{charge}{' (the profile has no prices)' if charge.usd is None else ''}"


def _show_lock(name: str, path: Path, study: Study | None) -> None:
    """With no study, it cannot be compared with its lock without running its code."""
    if (lock := freezing.lock_of(path)) is None:
        say(f"Not frozen yet: `harness freeze {name}` is next.")
    elif study and (changes := freezing.changes(lock, study.plan())):
        say(f"It differs from its lock:{summary(changes)}")
    else:
        unchecked = "" if study else " (`run` checks that it still matches)"
        say(
            f"Frozen on {lock.frozen_at[:10]}, with {len(lock.amendments)} amendments: {lock.digest}{unchecked}"
        )
