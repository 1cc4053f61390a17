"""`harness report` and `harness show`: a deposit made readable."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.analysis.derived import Sets
from harness.cli.arguments import Folder
from harness.cli.terminal import REHEARSAL, say, table
from harness.deposit import disk, manifests
from harness.deposit.event_log import GRADED
from harness.deposit.folder import Deposit
from harness.errors import Refused
from harness.numerals import cell_value
from harness.report import render
from harness.report.transcript import TranscriptItem, stories, transcript
from harness.runner.finishing import put_report
from harness.runner.verified import verified
from harness.text import real_path


def report(
    folder: Folder,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the files here, and leave the deposit as it is.")
    ] = None,
) -> None:
    if out:
        _write_elsewhere(folder, out)
    else:
        _rebuild(folder)
    say(f"Report: {(out or folder) / 'report.html'}")


def show(folder: Folder, cell: Annotated[str, Argument(metavar="CELL", help="A cell's id.")]) -> None:
    _show_cell(Deposit.at(folder).intact(cell), cell)


def _rebuild(root: Path) -> None:
    """Nothing is touched until all is rendered, and a write that fails is undone."""
    with disk.exclusively(Deposit.at(root).root):
        deposit = verified(root)
        files = render(deposit)
        names = manifests.listed(root / manifests.TAGS)
        before = {n: (root / n).read_bytes() for n in names if n == "report.html" or n.startswith("figures/")}
        if files == before:
            return
        if deposit.proofs:
            state, proof = (
                ("signed", "signature") if deposit.signature.exists() else ("time-stamped", "stamp")
            )
            raise Refused(
                f"{root} is {state}, and a new report would break the {proof}. "
                f"Use --out FOLDER, or remove {' and '.join(map(str, deposit.proofs))} and sign again afterwards"
            )
        try:
            put_report(deposit, files)
        except BaseException:
            put_report(deposit, before)
            raise


def _write_elsewhere(root: Path, out: Path) -> None:
    target = real_path(out)
    if any(Deposit(folder).begun for folder in (target, *target.parents)):
        raise Refused(f"{out} is inside a deposit, which would then not verify; choose another --out")
    for name, data in render(verified(root)).items():
        disk.replace(out / name, data)


def _show_cell(deposit: Deposit, cell: str) -> None:
    """Reads only the cell's own files, so it works while a run is writing others."""
    last, standing = deposit.last_attempt(cell), deposit.standing(cell)
    planned = deposit.launchable[cell]
    say(f"{cell}: arm {_one_line(planned['arm'])}, repetition {planned['repetition']}, {standing}")
    say(f"{REHEARSAL}\n" if deposit.protocol.rehearsal else "")
    told = []
    if last.state in GRADED and deposit.folder(last).is_dir():
        graded_cell = Sets(deposit).regraded(cell)
        table(
            ["measure", ">value"], ([name, cell_value(value)] for name, value in graded_cell.grades.items())
        )
        for story in (told := stories(graded_cell.events)):
            say("\n".join(map(_one_line, story.lines)) + "\n")
    for attempt in deposit.launches.of(cell):
        graded = "" if attempt.state in GRADED else ", not graded"
        say(f"== Attempt {attempt.number}: {attempt.state or 'open'}{graded} ==")
        for entry in transcript(deposit.events(attempt), told if attempt == last else ()):
            _show_entry(entry)
        say()


def _show_entry(entry: TranscriptItem) -> None:
    """Every line of a body stands behind a bar, so that no reply can pass for a heading or a mark."""
    lead = "\n" if entry.message else "!! " if entry.kind in ("edit", "story") else "  · "
    say(lead + _one_line(entry.head + "".join(f" [{mark}]" for mark in entry.marks)))
    for line, channel in entry.lines():
        say(f"  » [surfaced by {_one_line(channel)}] {line}" if channel else f"  │ {line}")


def _one_line(text: str) -> str:
    return text.replace("\n", r"\n")
