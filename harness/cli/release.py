"""`harness release`: show the gates, write the forms, or compile a bundle."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.canonical import Json, sha256
from harness.cli.terminal import REHEARSAL, say, table
from harness.deposit import source
from harness.deposit.folder import Deposit
from harness.errors import BadInput, Refused
from harness.release import conduct, observations
from harness.release.identity import identity
from harness.release.publish import identity_of, publish
from harness.release.reviews import (
    FAILURES,
    IDENTITY,
    INDEPENDENCE,
    Reviews,
    failure_form,
    gate_forms,
    independence_form,
)
from harness.runner import freezing
from harness.runner.verified import verified
from verifier.admission import identity_digest
from verifier.admission.text import row


def release(
    target: Annotated[str, Argument(metavar="DIR", help="A deposit's folder; with --forms, or a protocol.")],
    reviews: Annotated[
        Path | None, Option(metavar="FOLDER", help="The identity, both reviews and the eleven gate reports.")
    ] = None,
    forms: Annotated[
        bool, Option("--forms", help="Write the blank forms that are due into --reviews.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Compile the bundle into this new folder.")
    ] = None,
) -> None:
    if forms + (out is not None) != (reviews is not None):
        raise BadInput("give --reviews with one of --forms and --out; or none of them, to see the gates")
    if reviews is None:
        _show(Path(target))
    elif out is not None:
        _compile_bundle(Path(target), reviews, out)
    elif Path(target).is_dir():
        _forms_for_deposit(Path(target), reviews)
    else:
        _forms_for_protocol(target, reviews)


def _show(root: Path) -> None:
    deposit = verified(root)
    collected = observations.collect(deposit)
    gates = collected.quality()["gates"]
    _gates(gates)
    costs, unpaid = conduct.reconcile(deposit, collected)
    say(
        "{calls:,} calls were charged ${charged_usd:,.4f}; the cases bear ${attributed_usd:,.4f}.".format(
            **costs
        )
    )
    for problem in (*conduct.irregularities(deposit, source.files()), *unpaid):
        say(f"Also in the way: {problem}.")
    if failed := sum(not gate["ok"] for gate in gates):
        say(f"Not admissible: {failed} of {len(gates)} numeric gates fail.")
    else:
        say("Every numeric gate holds. That is not yet admission.")
    say("A bundle also needs two reviews and eleven gate reports: see docs/reference/release.md.")
    if deposit.protocol.rehearsal:
        say(REHEARSAL)


def _compile_bundle(root: Path, folder: Path, out: Path) -> None:
    before = Deposit.at(root)
    digest = before.digest if before.finished else ""
    result = publish(verified(root), digest, Reviews(folder), out)
    _gates(result["gates"])
    if not result["ok"]:
        raise Refused(
            "\n  - ".join([f"Not admissible. Kept as {out / result['bundle']}:", *result["reasons"]])
        )
    say(f"Bundle: {out / result['bundle']}")
    say(f"To admit it: verify --admit {out / result['bundle']} --identity {folder / IDENTITY}")


def _forms_for_protocol(protocol: str, place: Path) -> None:
    """First the independence review. Once that is done and the protocol frozen, the identity and the gate reports."""
    (study, _), folder = freezing.load(protocol), Reviews(place)
    observations.ceilings(study.protocol)
    scenarios = observations.manifest(study.instance(c["arm"], c["repetition"]).gold for c in study.cells())
    form = independence_form({path: sha256(data) for path, data in study.corpus().items()}, scenarios)
    if _offer(folder, {INDEPENDENCE: form}):
        say("Have it filled in, then freeze the protocol, then repeat this command.")
        return
    lock, here = freezing.frozen(protocol).lock, source.environment()
    registered = observations.preregistration(lock, lock.blind())
    folder.review(INDEPENDENCE, form, before=registered["registered_at"])
    if here["dirty"] is not False:
        folder.problems.append("an identity names a commit; use a git checkout with every change committed")
    _stop_at_problems(folder)
    code, review = source.SourceCode(lock.plan["protocol"]).digest, folder.marks[INDEPENDENCE].digest
    own = identity(lock, registered, scenarios, commit=here["git"], code=code, review=review)
    _offer(folder, {IDENTITY: own})
    folder.filled(IDENTITY, own)
    _stop_at_problems(folder)
    _offer(folder, gate_forms(identity_digest(own)))
    say(f"Identity digest: {identity_digest(own)}")


def _forms_for_deposit(root: Path, place: Path) -> None:
    """The failure review. The identity never comes from here: one copied from the run would check nothing."""
    deposit, folder = verified(root), Reviews(place)
    collected = observations.collect(deposit)
    stamp = identity_digest(identity_of(deposit, collected, folder))
    _stop_at_problems(folder)
    _offer(folder, {FAILURES: failure_form(stamp, collected), **gate_forms(stamp)})
    say(f"Identity digest: {stamp}")


def _offer(folder: Reviews, forms: dict[str, Json]) -> bool:
    written = list(folder.offer(forms))
    for path in written:
        say(f"Wrote {path}")
    return bool(written)


def _stop_at_problems(folder: Reviews) -> None:
    if folder.problems:
        raise Refused("\n  - ".join(["The next forms cannot be written yet:", *folder.problems]))


def _gates(gates: list[Json]) -> None:
    table(("gate", ">figure", "required", "result", "worst at"), map(row, gates))
