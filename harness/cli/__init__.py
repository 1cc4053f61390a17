"""The `harness` command. Only the subcommand that is asked for is imported, so that each starts at once."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import typer

from harness.errors import HarnessError
from harness.text import printable

ABOUT = (
    "Preregistered studies of agent memory. Freeze a protocol, run it, and check the deposit with `verify`."
)
COMMANDS = {
    "list": ("plan:list_", "List the shipped studies."),
    "init": ("studies:init", "Write a protocol that freezes and runs as it is."),
    "plan": ("plan:plan", "Show a study's cells, their greatest cost, and its power."),
    "freeze": ("studies:freeze", "Write a protocol's lock, and a text to register it with."),
    "amend": ("studies:amend", "Record a change to a frozen study, with its reason."),
    "run": ("run:run", "Run a frozen study to a sealed deposit, or resume one."),
    "status": ("deposits:status", "Show how far a run has got, and what it has spent."),
    "replay": ("deposits:replay", "Run every cell again on its recorded replies, and compare."),
    "audit": ("audit:audit", "Verify a deposit, replay it, run its graders again, and rebuild its report."),
    "require": ("deposits:require", "Fail unless these claims are supported."),
    "pack": ("deposits:pack", "Pack a verified deposit as a reproducible zip, with Zenodo's metadata."),
    "sign": ("deposits:sign", "Sign or time-stamp a verified deposit, report and all."),
    "report": ("report:report", "Build a verified deposit's report and figures again."),
    "show": ("report:show", "Print a cell's grades and transcripts."),
    "import": ("tables:import_", "Turn another harness's results into a deposit."),
    "export": ("tables:export", "Write a deposit as a table, or as an Inspect log."),
    "release": ("release:release", "Show a recall study's gates, or compile its bundle."),
    "relevance": ("relevance:commands", "Build an index for the relevance hint, or test a scorer."),
}
"""Each command's place in this package, and its line in the help."""


def _app(chosen: list[str]) -> typer.Typer:
    app = typer.Typer(
        help=ABOUT,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name, (place, summary) in COMMANDS.items():
        command = resolve_name(f"harness.cli.{place}") if name in chosen else lambda: None
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, help=summary)
        else:
            app.command(name, help=summary)(command)
    return app


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The statistics are tiny; idle threads cost more.
    gc.set_threshold(50_000)  # Events and imports make many objects and few cycles.
    _prepare_streams()
    try:
        _app(sys.argv[1:2])(prog_name="harness")
    except HarnessError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        _fail(
            f"{error.filename or 'error'}: {error.strerror or error}. Mend that, then repeat the command", 1
        )
    finally:
        _drop_unwritten_output()


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # It was closed, as by `>&-`.
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):  # Few code pages have the minus sign of a result.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _drop_unwritten_output() -> None:
    """Python would try it again on its way out, then print its own complaint and change the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _fail(message: str, code: int) -> None:
    with suppress(OSError):
        print(printable(message), file=sys.stderr)
    sys.exit(code)
