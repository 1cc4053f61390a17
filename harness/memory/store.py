"""Addresses: which article governs a path, and which articles no path can reach."""

import posixpath
from functools import lru_cache

from harness.session.knowledge import Article, Knowledge
from harness.session.workspace import ROOT, Workspace, parents


def tidy(path: str) -> str:
    """A path from the project's root, with forward slashes, that never rises above it."""
    path = path.strip().replace("\\", "/")
    path = path[len(ROOT) :] if f"{path}/".startswith(f"{ROOT}/") else path
    return posixpath.normpath("/" + path.lstrip("/"))[1:]


def stem(path: str) -> str:
    """Without exactly one extension: `a.test.ts` gives `a.test`, and `.env` stays."""
    return posixpath.splitext(path)[0]


def address_of(path: str, knowledge: Knowledge, workspace: Workspace) -> str:
    """The address for a path. One that already names an article, and no file, keeps its dots."""
    path = tidy(path)
    return path if path in knowledge.articles and path not in workspace.files else stem(path)


def governing(path: str, knowledge: Knowledge, workspace: Workspace) -> Article | None:
    """The article at a path's address, or else the nearest one above it."""
    address = address_of(path, knowledge, workspace)
    return next(filter(None, map(knowledge.articles.get, (address, *parents(address)))), None)


def residue(knowledge: Knowledge, workspace: Workspace) -> tuple[str, ...]:
    """The addresses that touch cannot reach: declared rules, and those that match nothing in the tree."""
    return _residue(knowledge, tuple(workspace.files))


@lru_cache(maxsize=32)
def _residue(knowledge: Knowledge, files: tuple[str, ...]) -> tuple[str, ...]:
    reachable = {address for file in files for address in (file, stem(file), *parents(file))}
    return tuple(a for a, article in knowledge.articles.items() if article.rule or a not in reachable)
