"""Finding an agent's programs, and the least of the machine that each needs to see."""

import shutil
import sys
from dataclasses import dataclass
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

    def sha256(self) -> str:
        """Of its npm package, less dependencies, which differ by platform; or else of the file."""
        if (package := self.package) is None:
            return sha256(self.file.read_bytes())
        tops = [path for path in package.iterdir() if path.name != "node_modules"]
        files = [path for top in tops for path in (top, *top.rglob("*")) if path.is_file()]
        return digest({path.relative_to(package).as_posix(): sha256(path.read_bytes()) for path in files})
