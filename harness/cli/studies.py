"""The commands that write a protocol, its lock and its amendments."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.cli.arguments import Model, P
from harness.cli.terminal import say, warn
from harness.errors import BadInput
from harness.protocol.changes import summary
from harness.protocol.lock import beside
from harness.protocol.scaffold import BENCHMARKS, scaffold
from harness.runner import amending, freezing, history, outlook


def init(
    name: Annotated[str, Argument(metavar="NAME", help="The new study. It is written as NAME.yaml.")],
    study: Annotated[
        str | None,
        Option("--from", metavar="STUDY", help="Start from a shipped study, locomo or longmemeval."),
    ] = None,
    data: Annotated[Path | None, Option(metavar="FILE", help="For a benchmark: your copy of it.")] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Ask a stratified sample of its questions.")
    ] = None,
    categories: Annotated[list[str] | None, Option(metavar="A,B", help="Ask only these categories.")] = None,
    disputed: Annotated[
        Path | None, Option(metavar="FILE", help="Give results without these questions too.")
    ] = None,
) -> None:
    if study and study.lower() in BENCHMARKS:
        from harness.workloads.benchmark.starting import start

        path = start(name, study.lower(), data, sample, categories or (), disputed)
    elif data or sample is not None or categories or disputed:
        raise BadInput(f"--data, --sample, --categories and --disputed need --from {' or '.join(BENCHMARKS)}")
    else:
        path = scaffold(name, study)
    say(f"Wrote {path}. Edit it, then: harness plan {path}, harness freeze {path}, harness run {path}")


def freeze(
    protocol: P,
    model: Model = None,
    replace: Annotated[bool, Option("--replace", help="Discard a lock that was never registered.")] = False,
    sign: Annotated[Path | None, Option(metavar="KEY", help="Sign the lock with this SSH key.")] = None,
    timestamp: Annotated[
        str | None, Option(metavar="URL", help="Have this RFC 3161 authority date the lock.")
    ] = None,
) -> None:
    frozen = freezing.freeze(protocol, model=model, replace=replace, sign=sign, timestamp=timestamp, note=say)
    assert frozen.path
    lock = beside(frozen.path)[0]
    for warning in outlook.warnings(frozen.study, frozen.lock.cells):
        warn(f"Warning: {warning}")
    if not frozen.study.protocol.prior_runs and (
        trials := history.of_study(frozen.study.protocol, frozen.path)
    ):
        warn(
            f"Warning: this study has been run on a real model, last in {trials[-1].folder}. The registration text "
            "says so. Declare such runs under `prior_runs` too, so that the lock and the report hold them. "
            "If that was an unrelated study of the same name, give this one another `name`."
        )
    say(f"Frozen: {lock}\nLock digest: {frozen.lock.digest}")
    say(f"Register it before you run, with the text in {freezing.registration_of(frozen.path)}")
    if frozen.lock.plan_digest != frozen.lock.digest:
        say(f"Amendments have changed it since. Register the plan's digest too: {frozen.lock.plan_digest}")
    if sign:
        say(f"Signed: {lock}.sig")
    if timestamp:
        say(f"Stamped: {lock}.tsr")


def amend(
    protocol: P,
    reason: Annotated[str, Option(help="Why. It goes on the record.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The study's deposit, if not deposits/NAME.")
    ] = None,
    code: Annotated[
        bool, Option("--code", help="Let the harness's present source carry on the run.")
    ] = False,
    withdraw: Annotated[
        list[str] | None, Option(metavar="CELL", help="Take a cell out of the analysis.")
    ] = None,
    claim: Annotated[
        str | None, Option(metavar="ID", help="The claim that a review finding is about.")
    ] = None,
    finding: Annotated[str | None, Option(help="What the review found.")] = None,
    response: Annotated[str | None, Option(help="What was done about it.")] = None,
) -> None:
    lock = amending.amend(
        protocol,
        reason,
        out=out,
        code=code,
        withdraw=withdraw or (),
        claim=claim,
        finding=finding,
        response=response,
    )
    entry = lock.amendments[-1]
    say(
        f"Amendment {len(lock.amendments)}, with {entry['cells_seen']} cells seen.{summary(entry['changes'])}"
    )
    if entry["changes"]:
        say(f"The plan's digest is now {lock.plan_digest}")
