"""`harness run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from harness.cli.arguments import Model, P
from harness.cli.progress import watching
from harness.cli.results import show_results
from harness.errors import Refused
from harness.runner import run as runner
from harness.runner.access import DEFAULT_WAIT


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
    ] = DEFAULT_WAIT,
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
