import tempfile

import pytest


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path_factory):
    """A temporary folder of the test's own."""
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tmp_path_factory.mktemp("scratch")))
    monkeypatch.setattr("os.fsync", lambda _: None)
    return folder


@pytest.fixture
def no_bubblewrap(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name, *_, **__: None)


@pytest.fixture
def skill(monkeypatch):
    """Give the scripted workers a skill that comes before their own."""
    from harness import rehearsal as reference

    given = []
    monkeypatch.setattr(reference, "skills", lambda diligent, own=reference.skills: given + own(diligent))
    return lambda first: given.insert(0, first)


@pytest.fixture
def unvalidated(monkeypatch):
    """For tests that are not about the validation of graders, which takes a second."""
    monkeypatch.setattr("harness.workloads.chain.validation.fault", lambda grader: None)
