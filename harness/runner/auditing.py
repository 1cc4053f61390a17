"""The reviewer's deep check of a deposit that has verified. See docs/reference/verify.md."""

import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from harness.deposit import manifests, source
from harness.deposit.folder import Deposit
from harness.errors import Refused
from harness.protocol import plugins
from harness.report import render
from harness.report.sheets import unpacked
from harness.runner.replay import replay, study_of
from harness.session.interfaces import Workload
from harness.session.sandbox import Sandbox, why_not_isolated

Outcome = Literal["passed", "failed", "not run", "not settled"]
_FIGURE = re.compile(r"data:image/[\w+]+;base64,[\w+/=]*")


@dataclass(frozen=True)
class Step:
    name: str
    outcome: Outcome
    summary: str
    details: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class AuthorsCode:
    """All the author's code that an audit would run."""

    plugins: list[str]
    """They are imported from the deposit's source archive, with no sandbox."""
    scripts: list[str]
    """They run in the sandbox, over the code that the worker wrote."""


@contextmanager
def opened(path: Path) -> Iterator[Deposit]:
    """A deposit's folder, or its zip unpacked. `verify` has held the zip to its limits."""
    if path.is_dir():
        yield Deposit.at(path)
        return
    with TemporaryDirectory() as folder, zipfile.ZipFile(path) as archive:
        archive.extractall(folder)
        yield Deposit.at(next(Path(folder).glob("*/data/identity.json")).parents[1])


def authors_code(deposit: Deposit) -> AuthorsCode:
    """Finding it runs none of it."""
    if deposit.identity["mode"] == "imported":
        return AuthorsCode([], [])
    workloads = study_of(deposit, plug_ins=False).workloads.values()
    scripts = (script for each in workloads if isinstance(each, Workload) for script in each.scripts())
    return AuthorsCode(plugins.replayed(deposit.lock.plan["protocol"]), list(dict.fromkeys(scripts)))


def compare_report(deposit: Deposit) -> Step:
    """The same code and libraries give the same bytes. With others, a difference proves nothing."""
    names = manifests.listed(deposit.root / manifests.TAGS)
    theirs = {
        n: (deposit.root / n).read_bytes() for n in names if n == "report.html" or n.startswith("figures/")
    }
    if not theirs:
        return Step("report", "passed", "the deposit has none")
    with plugins.reading(None, inert=True):
        ours = render(deposit)
    for files in (theirs, ours):
        with suppress(
            KeyError, ValueError, OSError, EOFError, zlib.error
        ):  # What cannot be unpacked will differ.
            files["report.html"] = unpacked(files["report.html"].decode()).encode()
    if ours == theirs:
        return Step("report", "passed", "built again, it and its figures are the same")
    differences = list(_first_difference(theirs.get("report.html", b""), ours["report.html"]))
    libraries = deposit.launches.runs[-1]["environment"]["dependencies"]
    same_libraries = source.environment()["dependencies"].items() <= libraries.items()
    remedy = "Read your own, from `harness report DIR --out FOLDER`"
    if not _ran_this_harness(deposit):
        return Step("report", "not settled", f"another release of the harness made it. {remedy}")
    if differences:
        return Step("report", "failed", "it is not the page that this deposit gives", differences)
    if not same_libraries:
        return Step(
            "report", "not settled", f"its text is right, but other libraries drew its figures. {remedy}"
        )
    changed = sorted(name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name))
    return Step("report", "failed", "its figures are not those that this deposit gives", changed)


def _first_difference(theirs: bytes, ours: bytes) -> Iterator[str]:
    pages = (_FIGURE.sub("", page.decode(errors="replace")).split("\n") for page in (theirs, ours))
    for number, (their_line, our_line) in enumerate(zip_longest(*pages, fillvalue=""), 1):
        if their_line != our_line:
            same = next(at for at, pair in enumerate(zip_longest(their_line, our_line)) if pair[0] != pair[1])
            start = max(0, same - 30)
            yield f"line {number} has:   {their_line[start : start + 130]}"
            yield f"built again, it has: {our_line[start : start + 130]}"
            return


def _source_archive(deposit: Deposit) -> zipfile.ZipFile:
    """The code of the last run."""
    last = deposit.launches.runs[-1]["source"]
    return zipfile.ZipFile(
        deposit.data / ("source.zip" if last == deposit.identity["source"] else f"source-{last}.zip")
    )


def _ran_this_harness(deposit: Deposit) -> bool:
    ours = {name: data for name, data in source.files().items() if name.startswith("harness/")}
    with _source_archive(deposit) as archive:
        return ours == {
            name: archive.read(name) for name in archive.namelist() if name.startswith("harness/")
        }


def replay_and_regrade(deposit: Deposit, code: AuthorsCode, *, consent: bool) -> Iterator[Step]:
    if deposit.identity["mode"] == "imported":
        yield Step("replay", "passed", "an imported table has nothing to replay")
        return
    if code.plugins and not consent:
        yield Step("replay", "not run", "it needs the author's plug-ins; add --run-code")
        return
    sandbox = Sandbox.best() if consent else None
    graders = sandbox if sandbox and sandbox.isolated else None
    try:
        with _plugins_of(deposit, code.plugins):
            cells = list(replay(deposit, plug_ins=bool(code.plugins), graders=graders))
    except Refused as refusal:
        yield Step("replay", "not run", str(refusal))
        return
    if differing := [f"{cell.cell}: {cell.difference}" for cell in cells if cell.difference]:
        yield Step("replay", "failed", f"{len(differing):,} of {len(cells):,} graded cells differ", differing)
    else:
        yield Step("replay", "passed", f"every event of {len(cells):,} graded cells follows from the replies")
    if not (code.scripts or _has_graders(deposit)):
        return
    if graders is None:
        reason = f"it needs a sandbox, and {why_not_isolated()}" if consent else "add --run-code"
        yield Step("graders", "not run", reason)
    elif disputes := [f"{cell.cell}: {each}" for cell in cells for each in cell.disputes]:
        yield Step("graders", "failed", f"{len(disputes):,} verdicts are not what the graders give", disputes)
    elif unsettled := [f"{cell.cell}: {each}" for cell in cells for each in cell.unsettled]:
        yield Step(
            "graders", "not settled", f"none is disputed, but {len(unsettled):,} were not run", unsettled
        )
    else:
        yield Step("graders", "passed", "run again in the sandbox, they give the recorded verdicts")


def _has_graders(deposit: Deposit) -> bool:
    """A plug-in's graders show only in its logs."""
    if not deposit.protocol.plugins_of(*deposit.protocol.arms):
        return False
    events = (event for attempt in deposit.launches.every() for event in deposit.events(attempt))
    return any(event["type"] == "recorded" and event["kind"] == "grader" for event in events)


@contextmanager
def _plugins_of(deposit: Deposit, names: list[str]) -> Iterator[None]:
    """While it lasts, the deposit's own copies are the ones that are imported."""
    with TemporaryDirectory() as folder, _source_archive(deposit) as archive:
        if names:
            archive.extractall(folder, [name for name in archive.namelist() if name.startswith("plugins/")])
        sys.path.insert(0, place := str(Path(folder, "plugins")))
        try:
            yield
        finally:
            sys.path.remove(place)
