"""A sentence encoder on onnxruntime, with its vectors cached in memory and on disk."""

import os
import sqlite3
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.canonical import digest
from harness.errors import Refused

Vector = NDArray[np.float32]

IN_MEMORY = 20_000
ON_DISK = 200_000
MAX_CHARACTERS = 20_000
"""Far more than a model reads, so that a huge text is not tokenised only to be cut."""


class Embedder:
    """From a text to the mean of its token vectors, at unit length. Threads share one."""

    def __init__(self, weights: bytes, tokenizer: bytes, max_tokens: int, name: str) -> None:
        """`name` is a digest of all that decides a vector."""
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1  # So that sums run in one order, however many cores there are.
        onnxruntime.disable_telemetry_events()
        self._model = onnxruntime.InferenceSession(weights, settings, providers=["CPUExecutionProvider"])
        draft = Tokenizer.from_str(tokenizer.decode())
        draft.padding, draft.truncation = None, Truncation(max_length=max_tokens)
        self._tokenizer = draft.compile()
        self._name, self._disk = name, DiskCache(cache_folder() / "embeddings-1.sqlite")
        self._cached = lru_cache(IN_MEMORY)(self._fetch)

    def __call__(self, text: str) -> Vector:
        return self._cached(text[:MAX_CHARACTERS])

    def _fetch(self, text: str) -> Vector:
        key = digest([self._name, text])
        if (vector := self._disk.get(key)) is None:
            self._disk.put(key, vector := self._compute(text))
        return vector

    def _compute(self, text: str) -> Vector:
        """One text at a time and unpadded, so that a vector never depends on its batch."""
        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._model.run(None, {each.name: inputs[each.name] for each in self._model.get_inputs()})[0]
        if tokens.ndim != 3:
            raise Refused(
                "the embedding model's first output is not a vector for each token; use one that is"
            )
        mean = tokens[0].mean(axis=0, dtype=np.float64)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "prereg-harness"


class DiskCache:
    """The newest vectors, on disk. It only saves time, so whatever goes wrong with it is a miss."""

    def __init__(self, path: Path) -> None:
        self._lock, self._db = threading.Lock(), None
        with suppress(OSError, sqlite3.Error):
            path.parent.mkdir(parents=True, exist_ok=True)
            db = sqlite3.connect(path, timeout=1, isolation_level=None, check_same_thread=False)
            db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)"
            )
            self._db = db

    def get(self, key: str) -> Vector | None:
        with self._lock, suppress(sqlite3.Error, ValueError, TypeError):
            if self._db:
                (stored,) = self._db.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()
                vector = np.frombuffer(stored, "<f4")
                return vector if abs(np.linalg.norm(vector) - 1) < 1e-5 else None
        return None

    def put(self, key: str, vector: Vector) -> None:
        with self._lock, suppress(sqlite3.Error):
            if self._db:
                self._db.execute("REPLACE INTO vectors VALUES (?, ?)", [key, vector.astype("<f4").tobytes()])
                self._db.execute("DELETE FROM vectors WHERE rowid <= last_insert_rowid() - ?", [ON_DISK])
