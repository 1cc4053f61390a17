"""`verify --admit` and the binding, on real files."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.verifier.test_admission_bundle import Fabricated, no_collector, sha  # noqa: F401
from verifier.admission import Binding, admit, assess
from verifier.cli import main

LIMIT = 16 * 2**20


@pytest.fixture(scope="module")
def bundle():
    return Fabricated().seal()


@pytest.fixture(scope="module")
def small(bundle):
    """Well shaped but incomplete, and so quick to judge."""
    return json.dumps(bundle | {name: bundle[name][:1] for name in ("scenarios", "observations")})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bundle.json"


@pytest.fixture
def identity(bundle, tmp_path):
    (file := tmp_path / "identity.json").write_text(json.dumps(bundle["identity"]))
    return file


@pytest.fixture
def run(path, identity, capsys):
    return lambda *more: (
        main(["--admit", str(path), "--identity", str(identity), *more]),
        capsys.readouterr().out,
    )


def test_16_mib_is_admitted_and_one_byte_more_is_not(bundle, path, run):
    path.write_text(json.dumps(bundle).ljust(LIMIT))
    status, out = run()
    assert status == 0 and out.endswith("\nADMITTED.\n") and "Hashes do not prove honest measurement" in out
    assert "ranked recall overall 1.0 at least 0.95 ok" in " ".join(out.split())
    with path.open("a") as file:
        file.write(" ")
    status, out = run()
    assert status == 2 and "16,777,217 bytes, past the limit of 16 MiB" in out


def test_the_callers_identity_decides(bundle, path, identity, run):
    path.write_text(json.dumps(bundle))
    identity.write_text(json.dumps(bundle["identity"] | {"scorer_sha256": sha("new")}))
    status, out = run("--json")
    assert status == 1
    assert json.loads(out)["reasons"] == ["the bundle's identity is not the one supplied: scorer_sha256"]


def test_a_partial_identity_or_the_bundle_itself_is_no_identity(small, path):
    path.write_text(small)
    assert admit(path, {})["refused"] and admit(path, path)["refused"]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: path.symlink_to(path.with_name("identity.json")), "is a symbolic link"),
        (os.mkfifo, "is not a regular file"),
        (os.mkdir, "is not a regular file"),
        (lambda path: None, "cannot be read (No such file"),
        (lambda path: path.write_bytes(b"\xff"), "is not valid JSON"),
        (lambda path: path.write_text("[]"), "is not a JSON object"),
        (lambda path: path.write_text("[" * 100_000), "nested past the limit"),
    ],
)
def test_only_a_regular_file_of_json_is_read(path, run, make, reason):
    make(path)
    status, out = run()
    assert status == 2 and reason in out


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"rounds": 1', '"rounds": 1, "score": 1', "a field is unknown: 'score' in observations[0]"),
        ('"rounds": 1', '"rounds": 9, "rounds": 1', "the JSON key 'rounds' is repeated"),
        ('"rounds": 1, ', "", "`rounds` is missing"),
        ('"rounds": 1', '"rounds": true', "`rounds` must be a whole number"),
        ('"rounds": 1', '"rounds": 1.0', "`rounds` must be a whole number"),
        ('"cost_usd": 0.01', '"cost_usd": false', "`cost_usd` must be a finite number"),
        ('"cost_usd": 0.01', '"cost_usd": -1', "`cost_usd` must be a finite number"),
        ('"cost_usd": 0.01', '"cost_usd": ' + "9" * 400, "`cost_usd` must be a finite number"),
        ('"cost_usd": 0.01', '"cost_usd": NaN', "is not finite"),
        ('"implicit_task": true', '"implicit_task": 1', "must be true or false"),
        ("02T00:00:00Z", "02T00:00:00", "must be a time with a zone"),
        ("01-02T", "02-30T", "must be a time with a zone"),
        ('"gate": 11', '"gate": 12', "`gate` must be a whole number from 1 to 11"),
        ('"id": "', '"id": "' + "x" * 117, "`id` must be text of 1 to 128"),
        ("c" * 40, "C" * 40, "40 lowercase hex digits"),
        ("release@1", "release@3", "version 'general-recall-release@3' is unknown"),
    ],
    ids=lambda text: text[:24],
)
def test_what_is_not_the_format_is_refused(small, path, run, old, new, reason):
    path.write_text(small.replace(old, new))
    status, out = run("--json")
    [only] = json.loads(out)["reasons"]
    assert status == 2 and reason in only


def test_no_value_in_any_field_raises(small):
    value = json.loads(small)
    parts = [value[name][0] for name in ("scenarios", "observations", "gates")]
    for part in (value, value["identity"], value["preregistration"], *parts):
        for name, kept in list(part.items()):
            for part[name] in (None, {}, [[]], float("nan")):
                assert assess(value)["refused"], name
            part[name] = kept


def test_text_from_a_bundle_cannot_drive_the_terminal(small, path, run):
    path.write_text(small.replace("attributes-0", r"\u001b[2J\nADMITTED.\ud800"))
    status, out = run()
    assert status == 1 and "\x1b" not in out and "\nADMITTED" not in out and "NO FIGURE" in out


@pytest.mark.parametrize(
    "line",
    ["--admit b", "d --identity i", "d --admit b --identity i", "--admit b --identity i --expect x", ""],
)
def test_wrong_use(line, capsys):
    assert main(line.split()) == 2 and "usage:" in capsys.readouterr().err


def test_a_binding_withdraws_for_good_until_it_is_revalidated(bundle, path, identity):
    text = json.dumps(bundle)
    path.write_text(text)
    binding = Binding(path, identity)

    def put_back_unseen():
        (twin := path.with_name("twin")).write_text(text)
        os.utime(twin, ns=(0, path.stat().st_mtime_ns))
        twin.replace(path)

    with ThreadPoolExecutor(4) as pool:
        for change in (
            lambda: path.write_text(text.replace("0.01", "0.02", 1)),
            put_back_unseen,
            path.unlink,
        ):
            assert all(pool.map(Binding.holds, [binding] * 4))
            change()
            assert not any(pool.map(Binding.holds, [binding] * 4))
            path.write_text(text)
            assert not binding and binding.reasons[0].startswith("admission was withdrawn")
            assert binding.revalidate()["ok"] and binding.holds() and not binding.reasons
    identity.unlink()
    assert not binding.revalidate()["ok"] and not binding.holds()


def test_a_binding_to_a_rejected_bundle_never_holds(small, path, identity):
    path.write_text(small)
    binding = Binding(path, identity)
    assert not binding.holds() and binding.reasons
