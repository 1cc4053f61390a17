"""A model's GGUF file, downloaded and converted once into a cache outside the checkout."""

import importlib.util
import logging
import os
import tempfile
from pathlib import Path

from local_models import SetupError
from local_models.catalogue import Model

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "prereg-harness"

log = logging.getLogger(__name__)


def gguf_file(model: Model) -> Path:
    target = CACHE / f"{model.name}.gguf"
    if target.exists():
        return target
    if not all(map(importlib.util.find_spec, ("gguf", "huggingface_hub"))):
        raise SetupError(
            "converting a model needs gguf and huggingface-hub; install them with "
            "`.venv/bin/uv sync --frozen --inexact --group real`"
        )
    from huggingface_hub import snapshot_download

    from local_models.convert import FILES, convert

    log.info("%s: downloading %s", model.name, model.repository)
    try:
        source = Path(snapshot_download(model.repository, allow_patterns=FILES))
    except Exception as error:  # The hub's errors and its HTTP client's share no narrower base.
        raise SetupError(f"cannot download {model.repository} from Hugging Face: {error}") from error

    log.info("%s: converting to %s", model.name, model.quantisation)
    CACHE.mkdir(parents=True, exist_ok=True)
    # The file gets its name only when it is whole, so an interrupted conversion is never reused.
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        partial = Path(scratch, target.name)
        convert(source, partial, model.quantisation)
        partial.replace(target)
    return target
