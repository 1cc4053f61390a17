"""Signatures and time stamps, made by the real ssh-keygen and a local openssl authority."""

import os
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

import verifier
from tests.verifier.forger import LOCK, assert_names, rebag

pytestmark = pytest.mark.real

SIGNATURE, STAMP = "signatures/deposit.sig", f"{LOCK}.tsr"
AUTHORITY = """
[tsa]
default_tsa = local
[local]
serial = serial
signer_digest = sha256
default_policy = 1.2.3
digests = sha256
"""


@pytest.fixture(autouse=True)
def programs():
    if not (shutil.which("ssh-keygen") and shutil.which("openssl")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs ssh-keygen and openssl")


def run(folder, command, stdin=b""):
    return subprocess.run(command.split(), cwd=folder, input=stdin, capture_output=True, check=True).stdout


def new_signer(folder, name):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    (folder / f"{name}.allowed").write_text(f"{name} {(folder / f'{name}.pub').read_text()}")
    return folder / f"{name}.allowed"


def sign(deposit, key):
    def signature(name, namespace):
        return run(
            deposit.parent, f"ssh-keygen -Y sign -f {key} -n {namespace}", (deposit / name).read_bytes()
        )

    (deposit / f"{LOCK}.sig").write_bytes(signature(LOCK, "prereg-harness-lock"))
    rebag(deposit)
    (deposit / "signatures").mkdir(exist_ok=True)
    (deposit / SIGNATURE).write_bytes(signature("tagmanifest-sha256.txt", "prereg-harness-deposit"))


def new_authority(folder, name):
    key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
    usage = "-addext extendedKeyUsage=critical,timeStamping"
    run(folder, f"openssl req -x509 {key} {usage} -subj /CN={name} -out {name}.pem")
    (folder / "tsa.cnf").write_text(AUTHORITY)
    return folder / f"{name}.pem"


def stamp(deposit, authority, name=LOCK):
    run(deposit.parent, f"openssl ts -query -sha256 -cert -data {deposit.name}/{name} -out query")
    command = (
        f"openssl ts -reply -config tsa.cnf -queryfile query -signer {authority}.pem -inkey {authority}.key"
    )
    (deposit / STAMP).write_bytes(run(deposit.parent, command))
    rebag(deposit)


def date_launches(forger, from_now):
    for entry in forger.launches:
        entry["at"] = f"{datetime.now(UTC) + from_now:%Y-%m-%dT%H:%M:%S.%fZ}"
    forger.lock["frozen_at"] = "2000-01-01T00:00:00.000000Z"
    forger.write()


def test_signatures_are_checked_against_the_reviewers_signers(deposit, tmp_path):
    author, stranger = new_signer(tmp_path, "author"), new_signer(tmp_path, "stranger")
    assert_names(verifier.verify(deposit, signers=author), SIGNATURE, "is missing")
    sign(deposit, "author")
    unproved, proved = verifier.verify(deposit), verifier.verify(deposit, signers=author)
    assert (unproved["problems"], len(unproved["unchecked"])) == ([], 2)
    assert proved["problems"] == proved["unchecked"] == []
    assert sum("signed by author" in note for note in proved["notes"]) == 2
    assert_names(verifier.verify(deposit, signers=stranger), SIGNATURE, "not made by any signer")


def test_a_signature_does_not_survive_a_new_report(deposit, tmp_path):
    new_signer(tmp_path, "author")
    sign(deposit, "author")
    (deposit / "report.html").write_text("<p>Better</p>")
    rebag(deposit)
    assert_names(verifier.verify(deposit), SIGNATURE, "not a valid signature")


def test_every_changed_byte_of_the_signature_is_named(deposit, tmp_path):
    new_signer(tmp_path, "author")
    for name in ("identity.json", "source.zip", "verify.pyz"):  # Only to make some 300 checks quick.
        (deposit / "data" / name).unlink()
    for name in ("cells", "corpus"):
        shutil.rmtree(deposit / "data" / name)
    sign(deposit, "author")
    signature = (deposit / SIGNATURE).read_bytes()
    for place, byte in enumerate(signature):
        (deposit / SIGNATURE).write_bytes(
            signature[:place] + (b"B" if byte == 65 else b"A") + signature[place + 1 :]
        )
        assert_names(verifier.verify(deposit), SIGNATURE)


def test_a_time_stamp_is_checked_against_the_reviewers_roots(forger, tmp_path):
    ours, theirs = new_authority(tmp_path, "ours"), new_authority(tmp_path, "theirs")
    date_launches(forger, timedelta(hours=1))
    assert_names(verifier.verify(forger.root, tsa_roots=ours), STAMP, "is missing")
    stamp(forger.root, "ours")
    unproved, proved = verifier.verify(forger.root), verifier.verify(forger.root, tsa_roots=ours)
    assert (unproved["problems"], len(unproved["unchecked"])) == ([], 1)
    assert any("dates are self-reported" in note for note in unproved["notes"])
    assert proved["problems"] == proved["unchecked"] == []
    assert any("the lock existed by" in note for note in proved["notes"])
    assert_names(verifier.verify(forger.root, tsa_roots=theirs), STAMP, "not a valid time stamp")
    stamp(forger.root, "ours", "bagit.txt")
    assert_names(verifier.verify(forger.root), STAMP, "something other than")


def test_a_stamp_of_the_lock_does_not_date_a_blind_amendment(forger, tmp_path):
    roots = new_authority(tmp_path, "ours")
    forger.amend(
        {"path": ["protocol", "title"], "before": forger.protocol["title"], "after": "New"}, blind=True
    )
    date_launches(forger, timedelta(hours=1))
    stamp(forger.root, "ours")
    review = verifier.verify(forger.root, tsa_roots=roots)["review"]
    assert any("The plan, before its blind amendments, existed by" in line for line in review["established"])
    assert any("That the plan came before the data" in line for line in review["on_trust"])


def test_a_cell_launched_before_the_time_stamp(forger, tmp_path):
    roots = new_authority(tmp_path, "ours")
    date_launches(forger, timedelta(hours=-1))
    stamp(forger.root, "ours")
    assert_names(verifier.verify(forger.root, tsa_roots=roots), "launched before the time stamp")


def test_a_missing_program_is_never_a_pass(deposit, tmp_path, monkeypatch):
    author = new_signer(tmp_path, "author")
    sign(deposit, "author")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert_names(verifier.verify(deposit, signers=author), "ssh-keygen is not installed")
    assert "not installed" in verifier.verify(deposit)["unchecked"][0]
