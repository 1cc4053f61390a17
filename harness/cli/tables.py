"""The commands that take a table in, and give tables out."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.cli.terminal import printing
from harness.errors import Refused
from harness.text import printable


def import_(
    table: Annotated[Path, Argument(metavar="TABLE", help="A CSV, TSV or JSON Lines file.")],
    arm: Annotated[str, Option(metavar="COL", help="The column that names each row's arm.")],
    outcome: Annotated[str, Option(metavar="COL", help="The column of numbers, or of true and false.")],
    baseline: Annotated[str, Option(metavar="ARM", help="The arm that the others are compared with.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder for the deposit.")],
    pair: Annotated[
        list[str] | None, Option(metavar="COL,COL", help="Rows that agree in these columns are paired.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="COL", help="Make this column the unit of analysis.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COL=VALUE", help="Use only these rows. May be repeated.")
    ] = None,
    combine: Annotated[
        str | None, Option(metavar="all|any|sum|mean|median", help="Merge an arm's rows that share a pair.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="The decimal mark, where the values leave it unclear.")
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The code page, such as cp1252.")] = None,
    no_report: Annotated[bool, Option("--no-report", help="Leave out report.html.")] = False,
) -> None:
    from harness.cli import terminal
    from harness.cli.results import show_results
    from harness.tables.importing import import_table

    try:
        deposit = import_table(
            table,
            out,
            arm=arm,
            outcome=outcome,
            baseline=baseline,
            pair=",".join(pair) if pair else (),
            cluster=cluster,
            where=where or (),
            combine=combine,
            decimal=decimal,
            encoding=encoding,
            report=not no_report,
            note=terminal.warn,
        )
    except KeyboardInterrupt:
        raise Refused("interrupted. Nothing was imported") from None
    totals = []
    for name, summaries in deposit.results["summaries"].items():
        n, mean, median = (summaries[outcome][key] for key in ("n", "mean", "median"))
        totals.append([name, n, *(f"{x:,.10g}" for x in (n * mean, median))] if n else [name, 0, "", ""])
    terminal.table(["arm", ">values", ">total", ">median"], totals)
    show_results(deposit)


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="A deposit's folder, or its packed zip.")],
    format: Annotated[str, Option(metavar="csv|jsonl|markdown|latex|macros", help="What to write.")] = "csv",
    table: Annotated[
        str | None,
        Option(metavar="cells|claims|summaries", help="The rows of csv and jsonl. [default: cells]"),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="[default: standard output]")] = None,
) -> None:
    from harness.tables import exporting

    if out:
        exporting.save(folder, format, table, out)
        return
    text = exporting.export(folder, format, table)
    with printing():
        sys.stdout.buffer.write(
            (printable(text) if sys.stdout.isatty() else text).encode(errors="backslashreplace")
        )
        sys.stdout.buffer.flush()
