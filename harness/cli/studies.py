"""The commands that take a protocol."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from harness.errors import Refused

app = typer.Typer()

P = Annotated[str, Argument(metavar="P", help="A protocol's YAML file, or the name of a shipped study.")]
Model = Annotated[
    list[str] | None,
    Option(
        "--model",
        metavar="[LEVEL=]MODEL",
        help="PROVIDER/NAME or a profile's YAML file: replicate on this model.",
    ),
]


@app.command("list")
def list_() -> None:
    """List the shipped studies."""
    from harness.cli import plans

    plans.show_shipped()


@app.command()
def init(
    name: Annotated[str, Argument(metavar="NAME", help="The new study. It is written as NAME.yaml.")],
    study: Annotated[
        str | None, Option("--from", metavar="STUDY", help="Start from a shipped study.")
    ] = None,
) -> None:
    """Write a protocol that freezes and runs as it is, with a schema for your editor."""
    from harness.cli.terminal import say
    from harness.protocol.scaffold import scaffold

    path = scaffold(name, study)
    say(f"Wrote {path}. Edit it, then: harness plan {path}, harness freeze {path}, harness run {path}")


@app.command()
def plan(protocol: P, model: Model = None) -> None:
    """Show a study's cells, the most that they can cost, and each claim's power."""
    from harness.cli import plans

    plans.show_plan(protocol, model)


@app.command()
def freeze(
    protocol: P,
    model: Model = None,
    replace: Annotated[
        bool, Option("--replace", help="Discard a lock that was never registered or run.")
    ] = False,
    sign: Annotated[Path | None, Option(metavar="KEY", help="Sign the lock with this SSH key.")] = None,
    timestamp: Annotated[
        str | None, Option(metavar="URL", help="Have this RFC 3161 authority date the lock.")
    ] = None,
) -> None:
    """Write a protocol's lock, and a text to register it with."""
    from harness.cli.terminal import say, warn
    from harness.protocol.lock import beside
    from harness.runner import freezing, outlook

    frozen = freezing.freeze(protocol, model=model, replace=replace, sign=sign, timestamp=timestamp)
    assert frozen.path
    lock = beside(frozen.path)[0]
    for warning in outlook.warnings(frozen.study, frozen.lock.cells):
        warn(f"Warning: {warning}")
    say(f"Frozen: {lock}\nLock digest: {frozen.lock.digest}")
    say(f"Register it before you run, with the text in {freezing.registration_of(frozen.path)}")
    if frozen.lock.plan_digest != frozen.lock.digest:
        say(f"Amendments have changed it since. Register the plan's digest too: {frozen.lock.plan_digest}")
    if sign:
        say(f"Signed: {lock}.sig")
    if timestamp:
        say(f"Stamped: {lock}.tsr")


@app.command()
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
    """Record a change to a frozen study, with its reason and its diff."""
    from harness.cli.terminal import say
    from harness.protocol.changes import summary
    from harness.runner import amending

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


@app.command()
def run(
    protocol: P,
    out: Annotated[Path | None, Option(metavar="DIR", help="The deposit. [default: deposits/NAME]")] = None,
    model: Model = None,
    base_url: Annotated[
        list[str] | None, Option(metavar="[LEVEL=]URL", help="The model's server, if not the provider's.")
    ] = None,
    key_env: Annotated[
        list[str] | None, Option(metavar="[LEVEL=]NAME", help="The variable that holds the key.")
    ] = None,
    judge_base_url: Annotated[
        str | None, Option(metavar="URL", help="The judge's server, if not its provider's.")
    ] = None,
    judge_key_env: Annotated[
        str | None, Option(metavar="NAME", help="The variable that holds the judge's key.")
    ] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="How many cells to run at once.")] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run cells on this Dask scheduler.")
    ] = None,
    max_usd: Annotated[float | None, Option(metavar="X", help="The whole study's cap, in dollars.")] = None,
    max_tokens: Annotated[int | None, Option(metavar="N", help="The whole study's cap, in tokens.")] = None,
    wait: Annotated[
        float, Option(metavar="SECONDS", help="How long to wait for a server that is down, before stopping.")
    ] = 600,
    smoke: Annotated[bool, Option("--smoke", help="One cell for each arm; never confirmatory.")] = False,
    no_report: Annotated[bool, Option("--no-report", help="Leave out report.html.")] = False,
    allow_unsandboxed: Annotated[
        bool, Option("--allow-unsandboxed", help="Run a model's code even where bubblewrap is missing.")
    ] = False,
    earlier: Annotated[
        Path | None,
        Option("--from", metavar="DIR", help="Apply amendments to a copy of this finished deposit."),
    ] = None,
) -> None:
    """Run a frozen study to a sealed deposit, or carry on an unfinished one."""
    from harness.cli.progress import watching
    from harness.cli.results import show_results
    from harness.runner import run as runner

    try:
        with watching() as observer:
            deposit = runner.run(
                protocol,
                out,
                model=model,
                base_url=base_url,
                key_env=key_env,
                judge_base_url=judge_base_url,
                judge_key_env=judge_key_env,
                jobs=jobs,
                cluster=cluster,
                max_usd=max_usd,
                max_tokens=max_tokens,
                wait=wait,
                smoke=smoke,
                no_report=no_report,
                allow_unsandboxed=allow_unsandboxed,
                carry_on_from=earlier,
                observer=observer,
            )
    except KeyboardInterrupt:
        raise Refused("interrupted. The same command carries on from here") from None
    show_results(deposit)
