"""Dense retrieval: the cosine between sentence embeddings."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from harness.canonical import digest, sha256
from harness.errors import Refused
from harness.memory.retrieval.retriever import Index, Retriever
from harness.protocol.base import Spec

if TYPE_CHECKING:
    from harness.memory.retrieval.embedder import Embedder

DECIMALS = 4
"""Processors agree on a cosine to about seven, so a rounded score seldom differs between them."""

Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
_loading = threading.Lock()


class Dense(Retriever):
    class Options(Spec):
        model: str = "Xenova/all-MiniLM-L6-v2"
        """A name on Hugging Face, or a folder, that holds onnx/model.onnx and tokenizer.json."""
        revision: str = "main"
        sha256: Digest = "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"
        """Of the weights."""
        tokenizer_sha256: Digest = "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
        max_tokens: Annotated[int, Field(ge=8, le=512)] = 256
        """How much of each text is read."""

    options: Options

    def prepare(self) -> None:
        self._embedder()

    def weights(self) -> dict[str, str]:
        return {self.options.model: self.options.sha256}

    def index(self, documents: Mapping[str, str]) -> Index:
        import numpy as np

        if not documents:
            return lambda query: {}
        embed, names = self._embedder(), list(documents)
        matrix = np.array([embed(text) for text in documents.values()])

        def scores(query: str) -> dict[str, float]:
            if not query.strip():
                return {}
            cosines = np.einsum("ij,j->i", matrix, embed(query), dtype=np.float64).round(DECIMALS)
            return {name: cosine for name, cosine in zip(names, cosines.tolist(), strict=True) if cosine > 0}

        return scores

    def _embedder(self) -> Embedder:
        own = self.options
        with _loading:
            return _load(own.model, own.revision, own.sha256, own.tokenizer_sha256, own.max_tokens)


@cache
def _load(model: str, revision: str, weights: str, tokenizer: str, max_tokens: int) -> Embedder:
    from harness.memory.retrieval.embedder import Embedder

    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise Refused("dense retrieval needs an extra; run `pip install 'prereg-harness[dense]'`")
    files = (
        _checked(model, revision, "onnx/model.onnx", "sha256", weights),
        _checked(model, revision, "tokenizer.json", "tokenizer_sha256", tokenizer),
    )
    try:
        return Embedder(*files, max_tokens, name=digest([weights, tokenizer, max_tokens]))
    except Exception as error:  # Neither library has an error class of its own to catch.
        raise Refused(f"{model} cannot be loaded ({error}); use a sentence encoder in ONNX form") from None


def _checked(model: str, revision: str, file: str, option: str, expected: str) -> bytes:
    try:
        data = (Path(model, file) if Path(model).is_dir() else _download(model, revision, file)).read_bytes()
    except Exception as error:  # The hub's errors are those of whichever HTTP client it uses.
        raise Refused(
            f"{file} of the embedding model {model} cannot be had ({type(error).__name__}); "
            "check the name and the network, or set `model` to a folder that holds it"
        ) from None
    if sha256(data) != expected:
        raise Refused(
            f"{file} of {model} has the SHA-256 {sha256(data)}, but the protocol binds {expected}; "
            f"get the file that it binds, or set the retriever's `{option}`"
        )
    return data


def _download(model: str, revision: str, file: str) -> Path:
    """A file that was fetched before needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    kept = try_to_load_from_cache(model, file, revision=revision)
    return Path(kept if isinstance(kept, str) else hf_hub_download(model, file, revision=revision))
