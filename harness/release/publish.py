"""From a verified deposit and a folder of reviews to a bundle."""

from pathlib import Path

from harness.canonical import Json, canonical, now, readable, sha256
from harness.deposit import disk, manifests, source
from harness.deposit.folder import Deposit
from harness.errors import Refused
from harness.release import conduct, reviews
from harness.release.identity import identity
from harness.release.observations import Collected, collect, version
from harness.release.reviews import FAILURES, IDENTITY, INDEPENDENCE, Reviews
from harness.text import real_path
from verifier import admission
from verifier.admission.files import MAX_BYTES

VERSIONS = {1: admission.VERSION, 2: admission.VERSION_2}
REHEARSAL_VERSION = "general-recall-rehearsal@{}"
"""No verifier admits it, so a rehearsal's bundle cannot pass for a model's even when it travels alone."""
REHEARSAL = "the worker is scripted, and a rehearsal is not evidence about a language model"


def identity_of(deposit: Deposit, collected: Collected, folder: Reviews) -> Json:
    """The identity that the run itself gives, once its independence review has been checked."""
    registered = collected.preregistration
    form = reviews.independence_form(deposit.lock.plan["corpus"], collected.scenarios)
    folder.review(INDEPENDENCE, form, before=registered["registered_at"])
    run, mark = deposit.launches.runs[-1], folder.marks.get(INDEPENDENCE)
    made = {"commit": run["environment"]["git"], "code": run["source"], "review": mark.digest if mark else ""}
    return identity(deposit.lock, registered, collected.scenarios, **made)


def publish(deposit: Deposit, verified: str, folder: Reviews, out: Path) -> Json:
    """Write a release to a new folder, and return its assessment. `verified` is the digest that `verify` accepted.

    With an input missing or unsound nothing is written, since the bundle alone would not show that.
    A bundle that fails its assessment is kept, as `refused-bundle.json`.
    """
    if real_path(out).is_relative_to(deposit.root.resolve()):
        raise Refused(f"{out} is inside the deposit, which must not change; choose another --out")
    if out.exists() or out.is_symlink():
        raise Refused(f"{out} exists, and a release is never replaced; choose another --out")
    collected = collect(deposit)
    bundle = _compile(deposit, collected, folder)
    costs, unpaid = conduct.reconcile(deposit, collected)
    if problems := [*conduct.irregularities(deposit, source.files()), *unpaid, *folder.problems]:
        raise Refused("\n  - ".join(["No bundle was written:", *problems]))
    result = admission.assess(bundle)
    if rehearsal := deposit.protocol.rehearsal:
        bundle["version"] = REHEARSAL_VERSION.format(version(deposit.protocol))
        result["reasons"].insert(0, REHEARSAL)
    if len(data := canonical(bundle)) > MAX_BYTES:
        result["reasons"].append(f"the bundle has {len(data):,} bytes, past the limit of 16 MiB")
    name = "refused-bundle.json" if result["reasons"] or not result["ok"] else "bundle.json"
    result |= {"ok": name == "bundle.json", "bundle": name, "rehearsal": rehearsal}
    provenance = {"format": 1, "compiled_at": now(), "rehearsal": rehearsal, "deposit": verified}
    provenance |= {"costs": costs, "lock": deposit.lock.digest, "bundle_sha256": sha256(data)}
    inputs = {f"reviews/{name}": data for name, data in folder.reread().items()}
    _reread(deposit, verified)
    records = {"assessment.json": readable({"format": 1, **result}), "provenance.json": readable(provenance)}
    out.mkdir(parents=True)
    for path, content in (inputs | records | {name: data}).items():
        disk.replace(out / path, content)
    return result


def _compile(deposit: Deposit, collected: Collected, folder: Reviews) -> Json:
    own = identity_of(deposit, collected, folder)
    stamp = admission.identity_digest(own)
    folder.filled(IDENTITY, own)
    last = max((each["observed_at"] for each in collected.observations), default=None)
    folder.review(FAILURES, reviews.failure_form(stamp, collected), after=last)
    return {
        "version": VERSIONS[version(deposit.protocol)],
        "identity": own,
        "preregistration": collected.preregistration,
        "scenarios": collected.scenarios,
        "observations": [each | {"identity_sha256": stamp} for each in collected.observations],
        "gates": list(folder.receipts(stamp)),
    }


def _reread(deposit: Deposit, verified: str) -> None:
    """The deposit and the harness's source must be as they were when compiling began."""
    listed = manifests.listed(deposit.root / manifests.PAYLOAD).items()
    if deposit.digest != verified or any(manifests.file_digest(deposit.root / p) != d for p, d in listed):
        raise Refused(f"{deposit.root} changed while the release was compiled; run `verify` on it")
    if source.files.__wrapped__() != source.files():
        raise Refused("the harness's source changed while the release was compiled; repeat the command")
