"""The commands that take a deposit."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.analysis.threats import results_of
from harness.cli.arguments import Folder
from harness.cli.results import show_status
from harness.cli.terminal import REHEARSAL, say, warn
from harness.deposit import pack as packing
from harness.deposit import zenodo
from harness.deposit.folder import Deposit
from harness.errors import BadInput, Refused
from harness.report.threats import verdict_with_threats
from harness.report.words import DESCRIPTIVE
from harness.runner import replay as replaying
from harness.runner.proofs import sign_deposit, stamp_deposit
from harness.runner.verified import verified
from harness.text import choices


def status(folder: Folder) -> None:
    show_status(Deposit.at(folder).intact())


def replay(folder: Folder) -> None:
    deposit = Deposit.at(folder).intact()
    for attempt in deposit.launches.every():
        deposit.check_seal(attempt)
    cells = list(replaying.replay(deposit))
    differing = [cell for cell in cells if cell.difference]
    for cell in differing[:20]:
        say(f"{cell.cell}: {cell.difference}")
    if differing or not cells:
        raise Refused(
            f"{len(differing)} of {len(cells)} graded cells differ" if cells else "no cell has been graded"
        )
    say(f"{len(cells)} graded cells replayed, and every event matches.")
    if deposit.identity["rehearsal"]:
        warn(REHEARSAL)


def require(
    folder: Folder,
    patterns: Annotated[
        list[str], Argument(metavar="CLAIM...", help="Claims by id, in which * is any text.")
    ],
) -> None:
    if not (deposit := Deposit.at(folder).intact()).finished:
        raise Refused(f"{folder} has no verdicts yet; finish its run")
    claims, named = {claim["id"]: claim for claim in results_of(deposit)["claims"]}, set[str]()
    for pattern in patterns:
        if not (found := {name for name in claims if fnmatchcase(name, pattern)}):
            raise BadInput(f"no claim matches {pattern}; {choices(pattern, claims)}")
        named |= found
    told = {
        name: verdict_with_threats(claims[name], claims[name]["verdict"] or DESCRIPTIVE) for name in named
    }
    if failed := sorted(name for name in named if claims[name]["verdict"] != "supported"):
        raise Refused(f"required to be supported, but {', and '.join(f'{n} is {told[n]}' for n in failed)}")
    say(f"Supported, as required: {', '.join(sorted(named))}.")
    for name in sorted(name for name in named if claims[name]["threats"]):
        warn(f"Warning: {name} is {told[name]}.")


def pack(
    folder: Folder,
    out: Annotated[Path | None, Option(metavar="ZIP", help="The zip to write. [default: DIR.zip]")] = None,
    author: Annotated[
        list[str] | None,
        Option(metavar="'NAME; AFFILIATION; ORCID'", help="In place of the protocol's. May be repeated."),
    ] = None,
    licence: Annotated[
        str | None, Option("--licence", "--license", metavar="ID", help="An SPDX id, such as CC-BY-4.0.")
    ] = None,
) -> None:
    deposit, target = verified(folder), out or Path(f"{folder.resolve()}.zip")
    credit = zenodo.credit_of(deposit, author or [], licence)
    say(f"Packed: {packing.pack(deposit, target, credit if any(credit) else None)}")
    _show_digest(deposit)
    if any(credit):
        say(f"Metadata for Zenodo: {zenodo.beside(target)}")
        if not credit.authors:
            warn("Warning: it names no author, and Zenodo needs one; give --author.")
        if not credit.licence:
            warn("Warning: it names no licence, so Zenodo would choose one; give --licence.")


def sign(
    folder: Folder,
    key: Annotated[Path | None, Option("--key", metavar="KEY", help="An SSH key.")] = None,
    timestamp: Annotated[str | None, Option(metavar="URL", help="An RFC 3161 authority, to date it.")] = None,
) -> None:
    if not (key or timestamp):
        raise BadInput("give --key to sign the deposit, --timestamp to date it, or both")
    deposit = verified(folder)
    if key:
        say(f"Signed: {sign_deposit(deposit, key)}")
    if timestamp:
        say(f"Stamped: {stamp_deposit(deposit, timestamp)}")
    _show_digest(deposit)


def _show_digest(deposit: Deposit) -> None:
    say(
        f"Publication digest, which covers the report too, for `verify --expect`: {deposit.publication_digest}"
    )
