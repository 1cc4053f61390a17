"""What the audit can see through, and what it lets be."""

import bz2
import gzip
import io
import lzma
import marshal
import os
import shutil
import subprocess
import tarfile
import zipfile
import zlib

import pytest

from harness.deposit.event_log import EventLog
from harness.session import archives
from harness.session.audit import Audit
from harness.session.endings import Halt
from harness.session.workspace import SharedFiles

VALUE = "amber-93f1c2"
TEXT = f"some words, some words, and then {VALUE}, some words\n".encode() * 3


def audited(files, paths=(), **fact):
    log = EventLog()
    Audit({"facts": {"key": {"value": VALUE, **fact}}}, log, paths).check("task", files)
    return log.events


def zipped(data):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("inner", data)
    return out.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as tar:
        entry = tarfile.TarInfo("inner")
        entry.size = len(data)
        tar.addfile(entry, io.BytesIO(data))
    return out.getvalue()


FORMS = {
    "plain": TEXT,
    "capitals": TEXT.upper(),
    "json": f'{{"content": "line\\n{VALUE}"}}'.encode(),
    "utf-16": TEXT.decode().encode("utf-16"),
    "pyc": marshal.dumps(compile(f"x = {VALUE!r}", "m", "exec")),
    "git object": zlib.compress(b"blob 99\0" + TEXT),
    "second gzip member": gzip.compress(b"first") + gzip.compress(TEXT),
    "torn gzip": gzip.compress(TEXT)[:-8],
    "bzip2": bz2.compress(TEXT),
    "xz": lzma.compress(TEXT),
    "zip in a tarball": tarred(zipped(TEXT)),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_value_is_found_in_any_form(form):
    with pytest.raises(Halt, match=r"left/behind \(key\)"):
        audited({"clean": b"nothing", "left/behind": FORMS[form]})


@pytest.mark.parametrize("data", [*FORMS.values(), f"\0x{VALUE}x".encode()], ids=[*FORMS, "binary"])
def test_a_value_is_found_in_files_that_cells_share(data):
    shared = SharedFiles({"clean": b"nothing", "left/behind": data})
    with pytest.raises(Halt, match=r"values in left/behind \(key\)\."):
        audited(dict(shared), shared)


def test_a_change_to_shared_files_is_audited_in_that_cell_alone():
    shared = SharedFiles({"a": b"nothing", "b": TEXT, "c": b"nothing"})
    with pytest.raises(Halt, match=r"values in a \(key\); b \(key\); new \(key\)\."):
        audited(shared | {"a": TEXT, "new": TEXT}, shared)
    assert audited({"a": b"nothing", "b": b"wiped"}, shared)[0]["found"] == []
    assert audited(dict(shared), shared, sources=["b"])[0]["files"] == 3


def test_what_is_no_leak():
    clean = {"type": "audit", "before": "task", "files": 1, "values": 1, "carried": [], "found": []}
    assert audited({"README.md": TEXT}, sources=["README.md"]) == [clean]
    assert audited({"longer": f"{VALUE}7".encode()}) == [clean]
    assert audited({"damaged": b"PK\x03\x04 and no more"}) == [clean]
    assert audited({VALUE: TEXT}, paths=[VALUE]) == [clean | {"values": 0}]


def test_what_cannot_be_audited_is_not_passed(monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED", 1000)
    with pytest.raises(Halt, match=r"big\.gz unpacks to over"):
        audited({"big.gz": gzip.compress(bytes(5000) + TEXT)})


def test_a_pack_is_not_passed_for_want_of_git(monkeypatch):
    monkeypatch.setattr(archives, "_PRINT_PACK", "no-such-git")
    with pytest.raises(Halt, match=r"old\.pack is a git pack.*not found.*Install git"):
        audited({"old.pack": b"PACK\0"})


def packed_history(folder, versions, *settings):
    """The files of a repository in which one file had each of these texts in turn."""
    if not shutil.which("git"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs git")

    def git(*arguments):
        every = ["user.name=test", "user.email=test@example.invalid", *settings]
        line = ["git", *(part for each in every for part in ("-c", each)), *arguments]
        subprocess.run(line, cwd=folder, env={"PATH": os.environ["PATH"]}, check=True, capture_output=True)

    git("init")
    for data in versions:
        (folder / "settings").write_bytes(data)
        git("add", "settings")
        git("commit", "-m", "Change")
    git("gc", "--aggressive", "--prune=now")
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.real
@pytest.mark.parametrize("offsets", ["true", "false"])
def test_a_value_deleted_from_packed_git_history(tmp_path, offsets):
    """The old version is stored as a change to the new, which holds the first half of the value."""
    lines = "".join(f"line {n}\n" for n in range(200))
    versions = [
        f"{lines}key = {end}\n".encode() for end in (VALUE, "amber-000000, and a good deal more after it")
    ]
    with pytest.raises(Halt, match=r"\.git/objects/pack/pack-\w+\.pack \(key\)"):
        audited(packed_history(tmp_path, versions, f"repack.useDeltaBaseOffset={offsets}"))


@pytest.mark.real
def test_a_pack_that_is_torn_or_too_large(tmp_path, monkeypatch):
    files = packed_history(tmp_path, [gzip.compress(TEXT), bytes(5000)])
    (pack,) = (data for path, data in files.items() if path.endswith(".pack"))
    with pytest.raises(Halt, match=r"torn \(key\)"):
        audited({"torn": pack[:-10]})
    assert audited({"begun": pack[:20]})[0]["found"] == []
    monkeypatch.setattr(archives, "MAX_UNPACKED", 1000)
    with pytest.raises(Halt, match="whole unpacks to over"):
        audited({"whole": pack})
