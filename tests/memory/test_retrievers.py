"""Dense and hybrid retrieval, as far as they go without a model. See also tests/real/test_dense.py."""

import numpy as np
import pytest

import harness
from harness.memory.retrieval import embedder
from harness.memory.retrieval.hybrid import fuse
from tests.support.studies import frozen_protocol


def test_fusion_sums_reciprocal_ranks_and_ties_share_one():
    fused = fuse([{"a": 9, "b": 5, "c": 5, "d": 0}, {"a": 0.9, "e": 0.5, "c": 0.1}], k=1)
    assert fused == pytest.approx({"a": 1, "b": 1 / 3, "c": 1 / 3 + 1 / 4, "e": 1 / 3})


@pytest.mark.parametrize(
    ("installed", "weights", "refusal"),
    [(False, None, r"\[dense\]"), (True, None, "cannot be had"), (True, b"other", "the protocol binds")],
)
def test_freezing_loads_nothing_and_a_run_refuses_before_it_begins(
    tmp_path, monkeypatch, installed, weights, refusal
):
    monkeypatch.setattr("harness.memory.retrieval.dense.find_spec", lambda name: installed)
    (tmp_path / "onnx").mkdir()
    if weights:
        (tmp_path / "onnx/model.onnx").write_bytes(weights)
    arms = {"dense": [{"kind": "search", "retriever": {"kind": "hybrid", "model": str(tmp_path)}}]}
    path = frozen_protocol(tmp_path, arms=arms, claims={}, families={})
    with pytest.raises(harness.Refused, match=refusal):
        harness.run(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_disk_cache_is_bounded_and_any_damage_is_a_miss(tmp_path, monkeypatch):
    monkeypatch.setattr(embedder, "ON_DISK", 2)
    unit = np.array([0.6, 0.8], np.float32)
    shelf = embedder.DiskCache(tmp_path / "cache")
    for key, vector in (("old", unit), ("new", unit), ("bent", unit * 2)):
        shelf.put(key, vector)
    again = embedder.DiskCache(tmp_path / "cache")
    assert (again.get("new") == unit).all() and again.get("old") is again.get("bent") is None

    (tmp_path / "junk").write_bytes(b"junk" * 999)
    for path in (tmp_path / "junk", tmp_path / "junk/below"):
        broken = embedder.DiskCache(path)
        broken.put("new", unit)
        assert broken.get("new") is None
