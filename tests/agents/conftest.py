import sys

import pytest

from tests.support.chains import bubblewrap


@pytest.fixture(autouse=True, params=["bare", pytest.param("bubblewrap", marks=pytest.mark.real)])
def walls(request, tmp_path, monkeypatch):
    """`make test` runs each test with bubblewrap hidden, and `make test-real` runs it again under bubblewrap."""
    (programs := tmp_path / "bin").mkdir()
    (programs / "python3").symlink_to(sys.executable)
    if request.param == "bubblewrap":
        bubblewrap()
    monkeypatch.setenv("PATH", str(programs), prepend=":" if request.param == "bubblewrap" else None)
