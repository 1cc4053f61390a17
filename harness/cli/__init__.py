"""The `harness` command. Each subcommand imports what it needs, so that the rest start at once."""

import gc
import io
import os
import signal
import sys

import typer

from harness.cli import deposits, release, relevance, reports, studies, tables
from harness.errors import HarnessError
from harness.text import printable

app = typer.Typer(
    help="Preregistered studies of agent memory. Freeze a protocol, run it, and check the deposit with `verify`.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (studies, deposits, reports, tables, relevance, release):
    app.add_typer(commands.app)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The statistics are tiny; idle threads cost more.
    gc.set_threshold(50_000)  # Events and imports make many objects and few cycles.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Few code pages have the minus sign of a result.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="harness")
    except HarnessError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        _fail(
            f"{error.filename or 'error'}: {error.strerror or error}. Mend that, then repeat the command", 1
        )


def _fail(message: str, code: int) -> None:
    print(printable(message), file=sys.stderr)
    sys.exit(code)
