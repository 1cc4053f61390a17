import os
import shutil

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
