"""The commands that take results in, and give tables out."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.cli.terminal import printing
from harness.errors import Refused
from harness.text import printable


def import_(
    files: Annotated[
        list[str],
        Argument(
            metavar="[NAME=]FILE...",
            help="Tables, JSON, or the results of Inspect, lm-eval, promptfoo or Harbor. NAME is the file's arm.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder for the deposit.")],
    arm: Annotated[str | None, Option(metavar="COL", help="The column that names each row's arm.")] = None,
    outcome: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A column of numbers, or of true and false. May be repeated."),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(metavar="ARM", help="The arm that the others are compared with. [default: the first]"),
    ] = None,
    pair: Annotated[
        list[str] | None, Option(metavar="COL,COL", help="Rows that agree in these columns are paired.")
    ] = None,
    same: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Refuse paired rows that differ in this. May be repeated."),
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="COL", help="Make this column the unit of analysis.")
    ] = None,
    weight: Annotated[
        str | None,
        Option(metavar="cell|cluster", help="What counts alike, with --cluster. [default: cluster]"),
    ] = None,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help="The contrasts' method, such as paired_t. [default: by design]"),
    ] = None,
    by: Annotated[
        list[str] | None, Option(metavar="COL", help="Also give results for each value. May be repeated.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COL=VALUE", help="Use only these rows. May be repeated.")
    ] = None,
    combine: Annotated[
        str | None, Option(metavar="all|any|sum|mean|median", help="Merge an arm's rows that share a pair.")
    ] = None,
    rows: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]PATH", help="Where the rows are in JSON, such as results.{topic}.{position}."),
    ] = None,
    rename: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="Rename a column wherever it is. May be repeated.")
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
            files,
            out,
            arm=arm,
            outcome=outcome or (),
            baseline=baseline,
            pair=",".join(pair) if pair else (),
            cluster=cluster,
            weight=weight,
            method=method,
            by=by or (),
            same=same or (),
            where=where or (),
            rows=rows or (),
            rename=rename or (),
            combine=combine,
            decimal=decimal,
            encoding=encoding,
            report=not no_report,
            note=terminal.warn,
        )
    except KeyboardInterrupt:
        raise Refused("interrupted. Nothing was imported") from None
    for measure in deposit.protocol.measures:
        totals = []
        for name, summaries in deposit.results["summaries"].items():
            n, mean, median = (summaries[measure][key] for key in ("n", "mean", "median"))
            totals.append([name, n, *(f"{x:,.10g}" for x in (n * mean, median))] if n else [name, 0, "", ""])
        of_what = f" {measure}" if len(deposit.protocol.measures) > 1 else ""
        terminal.table(["arm", ">values", f">total{of_what}", ">median"], totals)
    show_results(deposit)


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="A deposit's folder, or its packed zip.")],
    format: Annotated[
        str, Option(metavar="csv|jsonl|markdown|latex|macros|inspect", help="What to write.")
    ] = "csv",
    table: Annotated[
        str | None,
        Option(metavar="cells|claims|summaries", help="Which table. [default: cells; for a paper, claims]"),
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
