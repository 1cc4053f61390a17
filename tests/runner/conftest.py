import os

import pytest

from harness.deposit import source
from harness.models.providers import PROVIDERS
from tests.runner.rig import KEY, Rig
from tests.support.servers import WIRES


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    """No real key and no proxy. For speed, a source of one file, and no waiting for the disk."""
    for provider in PROVIDERS.values():
        monkeypatch.setenv(provider.key_env, KEY)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.setattr(source, "files", lambda: {"verifier/__init__.py": b""})


@pytest.fixture(params=WIRES)
def rig(request, tmp_path):
    return Rig(tmp_path, request.param)


@pytest.fixture
def chat(tmp_path):
    """For what does not depend on the wire."""
    return Rig(tmp_path, "openai")


@pytest.fixture
def rehearsal(tmp_path):
    return Rig(tmp_path, None)
