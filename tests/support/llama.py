"""A real model on loopback: SmolLM2-135M-Instruct in llama.cpp's server.

The first use installs the server and converts the model, into a cache outside the checkout.
`python -m tests.support.llama` prints the base URL and serves until Ctrl-C.
The functions that install and run a server are also used for Ollama.
"""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from local_models import SetupError
from local_models.catalogue import MODELS
from local_models.weights import CACHE, gguf_file

NAME = "smollm2"
MODEL = MODELS["smollm2-135m-q8"]
TEMPLATE = Path(__file__).with_name("llama_tools.jinja")
CONTEXT = 8192
START_SECONDS = 120

Missing = SetupError  # Something that cannot be fetched from here. The message says how to get it.


def prepare():
    """The server program and the model file, fetched if need be. Raises `Missing`."""
    with cache_lock():
        return find_or_install("llama-server", package="llama.cpp"), gguf_file(MODEL)


@contextmanager
def serve(template=TEMPLATE, context=CONTEXT):
    """Yields the base URL. With no template the model's own is used, which drops tools."""
    program, weights = prepare()
    port = free_port()
    command = [program, "-m", weights, "--alias", NAME, "--host", "127.0.0.1", "--port", port, "-c", context]
    command += ["-np", 1, "-t", 2, "--jinja", "--offline", "--no-webui"]
    command += ["--chat-template-file", template] if template else []
    with running(command, health=f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def cache_lock():
    """Lets one process at a time fill the cache."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def find_or_install(name, package, build=""):
    """The program on PATH, or else the one in conda-forge's `package`, installed into the cache."""
    prefix = CACHE / package
    if found := shutil.which(name) or shutil.which(name, path=prefix / "bin"):
        return found
    if not shutil.which("micromamba"):
        raise Missing(
            f"{name} is not on PATH. Install {package} (`conda install -c conda-forge {package}` or "
            f"`brew install {package}`), or install micromamba, and it will be fetched for you."
        )
    wanted = f"{package}=*={build}" if build else package
    _run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge", wanted)
    return prefix / "bin" / name


def _run(*command):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Missing(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running(command, health, env=None):
    """Starts a server and waits until the URL `health` answers. Afterwards, ends it and its children."""
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(
            list(map(str, command)),
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,
        )
        try:
            if not _comes_up(server, health):
                log.seek(0)
                output = log.read().decode(errors="replace")
                raise RuntimeError(f"{command[0]} did not start:\n{output[-2000:]}")
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def _comes_up(server, health):
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(health).is_success:
                    return True
            time.sleep(0.1)
    return False


def serve_until_interrupted(server):
    """Enters `server`, a context manager that yields a URL, and prints the URL."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), server as url:
            print(url, flush=True)
            signal.pause()
    except Missing as missing:
        sys.exit(str(missing))


if __name__ == "__main__":
    serve_until_interrupted(serve())
