"""The code that ran: its digest, its archive, and the environment around it."""

import io
import platform
import re
import subprocess
import zipfile
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path

from harness import __version__
from harness.canonical import Json, digest, sha256
from harness.protocol import plugins
from harness.protocol.plugin_code import code_of

_ROOT = Path(__file__).resolve().parents[2]
_LAUNCHER = b"import sys\n\nfrom verifier.cli import main\n\nsys.exit(main())\n"
_SOURCE_SUFFIXES = {".py", ".html", ".css", ".js", ".j2"}


@cache
def files() -> dict[str, bytes]:
    """Both programs' source, read once, so that an edit during a run cannot change what is recorded."""
    paths = [path for package in ("harness", "verifier") for path in (_ROOT / package).rglob("*")]
    named = {path.relative_to(_ROOT).as_posix(): path for path in paths if path.suffix in _SOURCE_SUFFIXES}
    return {
        name: path.read_bytes().replace(b"\r\n", b"\n")
        for name, path in sorted(named.items())
        if not name.startswith("harness/shipped/") and not path.name.startswith(".")
    }


class SourceCode:
    """All the code that runs a protocol: both programs, and its plug-ins."""

    def __init__(self, protocol: Json) -> None:
        self._plugins = code_of(plugins.named(protocol))
        self.files = files() | self._plugins.files
        self.digest = digest_of(self.files)

    def environment(self) -> Json:
        """The harness's, with the versions of the packages that the plug-ins import."""
        own = environment()
        return own | {"dependencies": own["dependencies"] | self._plugins.versions()}


def digest_of(files: Mapping[str, bytes]) -> str:
    return digest({name: sha256(data) for name, data in files.items()})


def member(name: str) -> zipfile.ZipInfo:
    """A zip entry that says nothing of when or where it was made."""
    info = zipfile.ZipInfo(name, (1980, 1, 1, 0, 0, 0))
    info.create_system, info.external_attr, info.compress_type = 3, 0o100644 << 16, zipfile.ZIP_DEFLATED
    return info


def zipped(members: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(members):
            archive.writestr(member(name), members[name])
    return buffer.getvalue()


def verifier_zipapp() -> bytes:
    package = {name: data for name, data in files().items() if name.startswith("verifier/")}
    return zipped(package | {"__main__.py": _LAUNCHER})


@cache
def environment() -> Json:
    required = [line for line in metadata.requires("prereg-harness") or () if "extra ==" not in line]
    names = sorted(re.split(r"[^\w.-]", line)[0] for line in required)
    revision, changes = _git("rev-parse", "HEAD"), _git("status", "--porcelain")
    return {
        "harness": __version__,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "git": revision,
        "dirty": None if changes is None else bool(changes),
        "dependencies": {name: metadata.version(name) for name in names},
    }


def _git(*arguments: str) -> str | None:
    """None unless the harness itself is a checkout: an installed copy may sit inside someone else's."""
    if not (_ROOT / ".git").exists():
        return None
    command = ["git", "--no-optional-locks", *arguments]
    try:
        return subprocess.run(command, cwd=_ROOT, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
