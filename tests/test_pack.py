import json
import os
import shutil

import harness
from tests.support.studies import write_protocol
from verifier import verify


def test_a_pack_is_reproducible_and_verifies_in_place(cli, small_deposit, tmp_path):
    copy = shutil.copytree(small_deposit, tmp_path / "elsewhere")
    os.utime(copy / "bagit.txt", (1e9, 1e9))
    (copy / "data/claims.json").chmod(0o600)
    assert cli("pack", copy).code == cli("pack", small_deposit, "--out", "first.zip").code == 0
    assert (tmp_path / "elsewhere.zip").read_bytes() == (tmp_path / "first.zip").read_bytes()
    result = verify(tmp_path / "first.zip")
    assert (result["ok"], result["digest"]) == (True, verify(small_deposit)["digest"])


def test_pack_replaces_nothing_and_refuses_a_damaged_deposit(cli, small_deposit, tmp_path):
    copy = shutil.copytree(small_deposit, tmp_path / "copy")
    (tmp_path / "mine.zip").write_text("mine")
    assert "already exists" in cli("pack", copy, "--out", "mine.zip").err
    assert "inside the deposit" in cli("pack", copy, "--out", copy / "x.zip").err
    (copy / "data/cells/push-r01/gold.json").write_text("{}")
    assert "push-r01/gold.json" in cli("pack", copy).err
    assert ((tmp_path / "mine.zip").read_text(), (tmp_path / "copy.zip").exists()) == ("mine", False)


def test_flags_put_metadata_beside_a_zip_whose_bytes_stay_the_same(cli, small_deposit, tmp_path):
    author = "Carberry, Josiah; ; https://orcid.org/0000-0002-1825-0097"
    credit = "--author", author, "--author", "Doe, Jane; Acme", "--licence", "CC-BY-4.0"
    assert cli("pack", small_deposit, "--out", "a.zip").code == 0
    assert cli("pack", small_deposit, "--out", "b.zip", *credit).code == 0
    assert (tmp_path / "a.zip").read_bytes() == (tmp_path / "b.zip").read_bytes()
    assert [path.name for path in tmp_path.glob("*.json")] == ["b.zenodo.json"]
    metadata = json.loads((tmp_path / "b.zenodo.json").read_text())["metadata"]
    assert metadata["creators"] == [
        {"name": "Carberry, Josiah", "orcid": "0000-0002-1825-0097"},
        {"name": "Doe, Jane", "affiliation": "Acme"},
    ]
    assert metadata["license"] == "cc-by-4.0"
    assert (
        verify(small_deposit)["digest"] in metadata["description"] and "Rehearsal" in metadata["description"]
    )
    assert "check digit" in cli("pack", small_deposit, "--out", "c.zip", "--author", author[:-1] + "8").err
    assert "SPDX" in cli("pack", small_deposit, "--out", "c.zip", "--licence", "CC BY").err
    assert not (tmp_path / "c.zip").exists()


def test_authors_and_licence_may_be_amended_after_the_run(cli, tmp_path):
    path = write_protocol(tmp_path, repetitions=1)
    harness.freeze(path)
    harness.run(path, tmp_path / "first", report=False)
    write_protocol(tmp_path, repetitions=1, authors=[{"name": "Doe, Jane"}], licence="MIT")
    harness.amend(path, "Credit", out=tmp_path / "first")
    assert cli("run", path, "--from", "first", "--out", "second", "--no-report").code == 0
    assert cli("pack", "second").code == 0
    assert verify(tmp_path / "second.zip")["ok"]
    metadata = json.loads((tmp_path / "second.zenodo.json").read_text())["metadata"]
    assert (metadata["creators"], metadata["license"]) == ([{"name": "Doe, Jane"}], "mit")
