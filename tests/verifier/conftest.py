import shutil

import pytest

from tests.verifier.forger import Forger


@pytest.fixture
def deposit(small_deposit, tmp_path):
    """A writable copy of the small deposit."""
    root = shutil.copytree(small_deposit, tmp_path / "deposit", copy_function=shutil.copyfile)
    for folder in (root, *root.rglob("*/")):
        folder.chmod(0o755)
    return root


@pytest.fixture
def forger(deposit):
    return Forger(deposit)
