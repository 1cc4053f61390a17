"""The code that a plug-in brings with it, found by reading its import statements. None of it is run.

What a process happens to have imported plays no part, so every process finds the same files.
"""

import ast
import site
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from harness.errors import Refused
from harness.protocol import plugins

_RECORDED_ANYWAY = frozenset({"harness", "verifier", *sys.stdlib_module_names})
_IMPORT_FUNCTIONS = ("import_module", "__import__")
_distributions = cache(metadata.packages_distributions)


@dataclass
class PluginCode:
    """Some plug-ins' modules or packages, and those beside them that they import, however indirectly."""

    files: dict[str, bytes] = field(default_factory=dict)
    """By their paths in a source archive."""
    modules: set[str] = field(default_factory=set)
    """The top-level names of the plug-ins, and of all that those files import."""

    def versions(self) -> dict[str, str]:
        """Of the installed packages among the modules."""
        modules = self.modules - _RECORDED_ANYWAY
        packages = {package for module in modules for package in _distributions().get(module, ())}
        return {package: metadata.version(package) for package in sorted(packages)}


def code_of(names: Iterable[str]) -> PluginCode:
    """`names` are plug-ins, as `module:Class`. One that was defined in a notebook has no files."""
    code, waiting = PluginCode(), []
    for module in sorted({plugins.top_module(name) for name in names}):
        if spec := plugins.locate(module):
            waiting.append(spec)
        elif module not in sys.modules:
            raise Refused(
                f"the plug-in module {module} cannot be found; install it, or run this in the folder that holds it"
            )
        code.modules.add(module)
    sought: set[tuple[Path, str]] = set()
    while waiting:
        for folder, path in _files(waiting.pop()):
            code.files[f"plugins/{path.relative_to(folder).as_posix()}"] = text = path.read_bytes()
            for module in sorted(_imported(text) - _RECORDED_ANYWAY):
                code.modules.add(module)
                if (folder, module) not in sought and not _is_for_installing(folder):
                    sought.add((folder, module))
                    waiting += filter(None, [PathFinder.find_spec(module, [str(folder)])])
    return code


def _files(spec: ModuleSpec) -> Iterator[tuple[Path, Path]]:
    """Each Python file of a top-level module or package, after the folder that holds the whole."""
    roots = spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])
    for root in map(Path, roots):
        for path in sorted(root.rglob("*.py")) if root.is_dir() else [root]:
            if not path.name.startswith("."):  # Such as an editor's lock, or the `._name.py` of macOS.
                yield root.parent, path


@cache
def _is_for_installing(folder: Path) -> bool:
    """What lies beside an installed plug-in is other people's packages, which have versions."""
    return folder.resolve() in {
        Path(each).resolve() for each in (*site.getsitepackages(), site.getusersitepackages())
    }


def _imported(source: bytes) -> set[str]:
    """The top-level modules that a file names in an import, wherever in it that stands."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return set()
    names: list[str] = []
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom(level=0, module=str(name)):
                names.append(name)
            case ast.Call(
                func=ast.Name(id=function) | ast.Attribute(attr=function), args=[ast.Constant(str(name)), *_]
            ) if function in _IMPORT_FUNCTIONS:
                names.append(name)
    return {top for name in names if (top := name.partition(".")[0]).isidentifier()}
