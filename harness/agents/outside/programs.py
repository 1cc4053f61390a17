"""Finding an agent's programs, and the least of the machine that each needs to see."""

import hashlib
import platform
import shutil
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from harness.canonical import digest, sha256
from harness.errors import Refused


@dataclass(frozen=True)
class Program:
    name: str
    file: Path
    root: Path
    """What the sandbox shows of it: its npm package, its conda or virtual environment, or the file alone."""
    inside: str
    """Where it shows that. A package moves to a fixed place, since agents quote their own paths to the model."""

    @classmethod
    def find(cls, name: str, remedy: str) -> "Program":
        if (found := shutil.which(name)) is None:
            raise Refused(f"the agent needs the program {name}, which is not on PATH; {remedy}")
        file = Path(found).resolve()
        prefix = file.parent.parent
        if "node_modules" in file.parts:
            modules = Path(*file.parts[: file.parts.index("node_modules") + 1])
            return cls(name, file, modules, f"/opt/{name}/node_modules")
        own = any((prefix / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
        if not own or (prefix == Path(sys.base_prefix).resolve() and file.name.startswith("python")):
            return cls(name, file, file, str(file))
        if any(path.resolve().is_relative_to(prefix) for path in (Path(__file__), Path.cwd(), Path.home())):
            raise Refused(
                f"{name} is installed in {prefix}, which also holds the harness or your own files, and so cannot "
                "be shown to a worker; install it in an environment of its own"
            )
        return cls(name, file, prefix, str(prefix))

    @property
    def package(self) -> Path | None:
        """The npm package that it belongs to."""
        folders = (folder for folder in self.file.parents if folder.is_relative_to(self.root))
        packages = (folder for folder in folders if self.root in (folder.parent, folder.parent.parent))
        return next((folder for folder in packages if (folder / "package.json").is_file()), None)

    def binary(self, pattern: str) -> "Program":
        """The machine's own binary, which an npm package has in a dependency and starts through a launcher.

        `pattern` finds it within that dependency. A program that is no such package is returned as it is.
        """
        if (package := self.package) is None:
            return self
        machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        name = f"{package.relative_to(self.root)}-{sys.platform}-{machine}"
        for modules, suffix in product((package / "node_modules", self.root), ("", "-musl")):
            for file in (folder := modules / f"{name}{suffix}").glob(pattern):
                return Program(self.name, file, folder, f"/opt/{self.name}")
        return self

    @property
    def is_binary(self) -> bool:
        with self.file.open("rb") as file:
            return b"\0" in file.read(64)

    def sha256(self) -> str:
        """Of its npm package, less dependencies, which differ by platform; or else of the file."""
        if (package := self.package) is None:
            return file_sha256(self.file)
        tops = [path for path in package.iterdir() if path.name != "node_modules"]
        files = [path for top in tops for path in (top, *top.rglob("*")) if path.is_file()]
        return digest({path.relative_to(package).as_posix(): sha256(path.read_bytes()) for path in files})


def file_sha256(path: Path) -> str:
    """An agent's binary may be hundreds of megabytes, so it is read piece by piece."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
