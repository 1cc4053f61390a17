"""`harness audit`: verify, rebuild the report, replay, and run the graders again."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from harness.cli.terminal import say
from harness.errors import BadInput, Refused
from harness.runner import auditing
from harness.runner.auditing import AuthorsCode, Step
from verifier import verify
from verifier.render import render

MOST_DETAILS = 20


def audit(
    deposit: Annotated[Path, Argument(metavar="DIR|ZIP", help="A finished deposit.")],
    run_code: Annotated[
        bool, Option("--run-code", help="Consent to running the author's code, which is listed first.")
    ] = False,
    expect: Annotated[str | None, Option(metavar="DIGEST", help="As for `verify`.")] = None,
    signers: Annotated[Path | None, Option(metavar="FILE", help="As for `verify`.")] = None,
    tsa_roots: Annotated[Path | None, Option(metavar="PEM", help="As for `verify`.")] = None,
) -> None:
    result = verify(deposit, expect, signers, tsa_roots)
    say(render(result))
    if not result["ok"]:
        failure = BadInput if result["refused"] else Refused
        raise failure(f"AUDIT FAILED: {deposit} does not verify, so nothing more was checked.")
    with auditing.opened(deposit) as opened:
        code = auditing.authors_code(opened)
        consent = _ask(code, given=run_code)
        steps = [_shown(auditing.compare_report(opened))]  # Before any plug-in is loaded into this process.
        steps += map(_shown, auditing.replay_and_regrade(opened, code, consent=consent))
    _conclude(steps)


def _ask(code: AuthorsCode, *, given: bool) -> bool:
    if not (code.plugins or code.scripts):
        say("\nThe audit runs none of the author's code.\n")
        return False
    say("\nA full audit runs this code of the author's:")
    for plugin in code.plugins:
        say(f"  the plug-in {plugin}, from data/source.zip, with your rights and no sandbox")
    for script in code.scripts:
        say(f"  {script}, in the sandbox")
    consent = given or (sys.stdin is not None and sys.stdin.isatty() and typer.confirm("Run it?"))
    say("" if consent else "None of it will be run.\n")
    return consent


def _shown(step: Step) -> Step:
    say(f"{step.name:<9}{step.outcome}: {step.summary}")
    for line in step.details[:MOST_DETAILS]:
        say("  " + line.replace("\n", r"\n"))
    return step


def _conclude(steps: list[Step]) -> None:
    def named(outcome: str) -> str:
        return " and ".join(step.name for step in steps if step.outcome == outcome)

    if named("failed"):
        raise Refused(f"\nAUDIT FAILED: see {named('failed')}.")
    if named("not run"):
        raise Refused(f"\nAUDIT INCOMPLETE: no fault was found, but see {named('not run')}.")
    say(f"\nAUDITED, but for the {named('not settled')}." if named("not settled") else "\nAUDITED.")
