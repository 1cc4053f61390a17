"""Create a model in a running Ollama, through its HTTP API."""

import hashlib
import logging
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from local_models import SetupError
from local_models.catalogue import Model
from local_models.weights import gguf_file

TEMPLATES = Path(__file__).with_name("templates")
CONTEXT = 4096
PARAMETERS = {"num_ctx": CONTEXT, "repeat_penalty": 1, "stop": ["<|im_end|>"]}
DEFAULT_PORT = 11434
TIMEOUT = httpx.Timeout(600, connect=10)
REMEDY = "Start it with `ollama serve`, or set OLLAMA_HOST to its address."

log = logging.getLogger(__name__)


def configured_origin() -> str:
    """The URL that OLLAMA_HOST names. It may be a whole URL, or HOST:PORT with either part left out."""
    setting = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/")
    if "://" in setting:
        return setting
    try:
        address = urlsplit(f"//{setting}")
        host, port = address.hostname or "127.0.0.1", address.port or DEFAULT_PORT
        return str(httpx.URL(scheme="http", host=host, port=port, path=address.path))
    except (ValueError, httpx.InvalidURL) as error:
        raise SetupError(f"OLLAMA_HOST is {setting!r}; it must be HOST, HOST:PORT or a URL") from error


def install(model: Model, origin: str) -> str:
    """Makes `model` available in the Ollama at `origin`, and returns the SHA-256 of its GGUF file.

    Weights are converted and uploaded only once. The template and parameters are set every time.
    """
    # Ask first, so that nobody waits for a download and then learns that Ollama is not running.
    if not _request("GET", origin, "/api/version").is_success:
        raise SetupError(f"the server at {origin} is not Ollama. {REMEDY}")

    weights = gguf_file(model)
    with weights.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        blob = f"/api/blobs/sha256:{sha256}"
        if not _request("HEAD", origin, blob).is_success:
            log.info("%s: copying %s into Ollama", model.name, weights)
            file.seek(0)
            _post(origin, blob, content=file)

    definition = {
        "model": model.name,
        "files": {weights.name: f"sha256:{sha256}"},
        "template": (TEMPLATES / model.template).read_text(encoding="utf-8"),
        "parameters": PARAMETERS,
        "stream": False,
    }
    _post(origin, "/api/create", json=definition)
    return sha256


def _post(origin: str, path: str, **body: Any) -> None:
    response = _request("POST", origin, path, **body)
    if not response.is_success:
        raise SetupError(f"Ollama answered {response.url} with HTTP {response.status_code}: {response.text}")


def _request(method: str, origin: str, path: str, **body: Any) -> httpx.Response:
    try:
        return httpx.request(method, origin + path, timeout=TIMEOUT, trust_env=False, **body)
    except (httpx.TransportError, httpx.InvalidURL) as error:
        raise SetupError(f"cannot reach Ollama at {origin} ({error}). {REMEDY}") from error
