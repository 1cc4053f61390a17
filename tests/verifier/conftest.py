import pytest

from tests.verifier.forger import Forger, writable_copy


@pytest.fixture
def deposit(small_deposit, tmp_path):
    """A writable copy of the small deposit."""
    return writable_copy(small_deposit, tmp_path / "deposit")


@pytest.fixture
def forger(deposit):
    return Forger(deposit)
