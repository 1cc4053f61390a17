"""A study in the terminal, before it runs."""

from harness.canonical import Json
from harness.cli.terminal import REHEARSAL, say, table, warn
from harness.deposit.spend import Charge
from harness.numerals import number
from harness.protocol.changes import summary
from harness.protocol.lock import Lock, beside
from harness.protocol.shipped import shipped
from harness.runner import freezing, outlook
from harness.runner.study import Study


def show_shipped() -> None:
    plans = {name: Lock.read(*beside(path)).plan for name, path in shipped().items()}
    table(
        ["study", ">cells", "title"], ([n, len(p["cells"]), p["protocol"]["title"]] for n, p in plans.items())
    )


def show_plan(protocol: str, model: str | None) -> None:
    study, path = freezing.load(protocol)
    plan, lock = study.plan(), freezing.lock_of(path)
    study = freezing.with_model(study, model) if model else study
    say(f"{study.protocol.title or study.protocol.name}\n")
    table(
        ["arm", ">cells", "channels"],
        (
            [
                name,
                study.protocol.repetitions_of(name),
                ", ".join(each["kind"] for each in arm.channels) or "none",
            ]
            for name, arm in study.protocol.arms.items()
        ),
    )
    _show_power(study, plan)
    _show_cost(study, len(plan["cells"]))
    if lock is None:
        say(f"Not frozen yet: `harness freeze {protocol}` is next.")
    elif changes := freezing.changes(lock, plan):
        say(f"It differs from its lock:{summary(changes)}")
    else:
        say(f"Frozen on {lock.frozen_at[:10]}, with {len(lock.amendments)} amendments: {lock.digest}")
    for warning in outlook.warnings(study, plan):
        warn(f"Warning: {warning}")


def _show_power(study: Study, plan: Json) -> None:
    if outlooks := outlook.claims(study, plan):
        table(
            ["claim", ">n", ">power", ">detectable at 80%", "assumptions"],
            (
                [name, o.n, number(o.power), number(o.detectable), o.assumptions]
                for name, o in outlooks.items()
            ),
        )


def _show_cost(study: Study, cells: int) -> None:
    each, model = outlook.most_per_attempt(study), study.worker.model
    most = Charge(cells * each.tokens, each.usd and cells * each.usd)
    say(f"{cells:,} cells on {model.provider}/{model.name}.")
    if model.rehearsal:
        say(f"They cost nothing. {REHEARSAL} Add --model to see what a real one could cost.")
        return
    say(f"If every cell ran to its limits: {most}{'' if model.prices else ' (the profile has no prices)'}.")
    say(
        f"Failed tries, and up to {study.protocol.attempts} attempts a cell, come on top; --max-usd caps it all."
    )
