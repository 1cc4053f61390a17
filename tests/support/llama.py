"""A real model on loopback: SmolLM2-135M-Instruct in llama.cpp's server.

The first use installs the server and converts the model, into a cache outside the checkout.
`python -m tests.support.llama` prints the base URL and serves until Ctrl-C.
"""

import fcntl
import importlib.util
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

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
NAME = "smollm2"
TEMPLATE = Path(__file__).with_name("llama_tools.jinja")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "prereg-harness"
CONTEXT = 8192
START_SECONDS = 120


class Missing(Exception):
    """Something that cannot be fetched from here. The message says how to get it."""


def _run(*command):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Missing(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def _program(name):
    prefix = CACHE / "llama.cpp"
    if found := shutil.which(name) or shutil.which(name, path=prefix / "bin"):
        return found
    if not shutil.which("micromamba"):
        raise Missing(
            f"{name} is not on PATH. Install llama.cpp (`conda install -c conda-forge llama.cpp` or "
            "`brew install llama.cpp`), or install micromamba, and it will be fetched for you."
        )
    _run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge", "llama.cpp")
    return prefix / "bin" / name


def _weights():
    """Q8_0, because it writes several times faster than F16 on a CPU."""
    target = CACHE / f"{NAME}-q8_0.gguf"
    if target.exists():
        return target
    if not all(map(importlib.util.find_spec, ("gguf", "huggingface_hub"))):
        raise Missing("gguf and huggingface-hub are not installed; `make test-real` installs them.")
    from huggingface_hub import snapshot_download

    from tests.support.llama_gguf import FILES, convert

    try:
        source = Path(snapshot_download(REPOSITORY, allow_patterns=FILES))
    except OSError as error:
        raise Missing(f"cannot download {REPOSITORY}: {error}") from error
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        full, small = Path(scratch, "f16.gguf"), Path(scratch, "q8_0.gguf")
        convert(source, full)
        _run(_program("llama-quantize"), full, small, "Q8_0")
        small.replace(target)
    return target


def prepare():
    """The server program and the model file, fetched if need be. Raises `Missing`."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return _program("llama-server"), _weights()


@contextmanager
def serve(template=TEMPLATE, context=CONTEXT):
    """Yields the base URL. With no template the model's own is used, which drops tools."""
    program, weights = prepare()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "-m", weights, "--alias", NAME, "--host", "127.0.0.1", "--port", port, "-c", context]
    command += ["-np", 1, "-t", 2, "--jinja", "--offline", "--no-webui"]
    command += ["--chat-template-file", template] if template else []
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            if not _comes_up(server, f"http://127.0.0.1:{port}/health"):
                log.seek(0)
                raise RuntimeError(
                    f"llama-server did not start:\n{log.read().decode(errors='replace')[-2000:]}"
                )
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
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


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), serve() as url:
            print(url, flush=True)
            signal.pause()
    except Missing as missing:
        sys.exit(str(missing))


if __name__ == "__main__":
    main()
