"""A private Ollama on loopback, with models from `local_models`.

The first use installs Ollama and converts the models, into a cache outside the checkout.
`python -m tests.support.ollama NAME...` prints the URL and serves until Ctrl-C.
"""

import argparse
import os
import tempfile
from contextlib import contextmanager

from local_models.catalogue import MODELS
from local_models.ollama import install
from local_models.weights import CACHE, gguf_file
from tests.support.llama import cache_lock, find_or_install, free_port, running, serve_until_interrupted


def prepare(*names):
    """The `ollama` program. It and the named models are fetched if need be. Raises `SetupError`."""
    with cache_lock():
        program = find_or_install("ollama", package="ollama", build="cpu*")
        for name in names:
            gguf_file(MODELS[name])
    return program


@contextmanager
def serve(*names):
    """Yields the origin URL. The models folder is kept, so models created earlier are served too."""
    program = prepare(*names)
    origin = f"http://127.0.0.1:{free_port()}"
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("OLLAMA_")}
    with tempfile.TemporaryDirectory() as home:
        env = inherited | {
            "HOME": home,
            "OLLAMA_HOST": origin,
            "OLLAMA_MODELS": str(CACHE / "ollama-models"),
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_NOPRUNE": "1",  # Pruning would delete a file that another server is still receiving.
        }
        with running([program, "serve"], health=f"{origin}/api/version", env=env):
            with cache_lock():
                for name in names:
                    install(MODELS[name], origin)
            yield origin


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.support.ollama", description=__doc__)
    parser.add_argument("names", nargs="+", choices=MODELS, metavar="NAME", help="one of %(choices)s")
    serve_until_interrupted(serve(*parser.parse_args().names))


if __name__ == "__main__":
    main()
