"""Preregistered studies of agent memory: freeze a protocol, run it, and read the sealed deposit."""

from pkgutil import resolve_name
from typing import Any

_PUBLIC = {
    "amend": "harness.runner.amending",
    "estimate": "harness.analysis.estimators",
    "freeze": "harness.runner.freezing",
    "import_table": "harness.tables.importing",
    "load": "harness.tables.loading",
    "run": "harness.runner.run",
    "Agent": "harness.session.interfaces",
    "Channel": "harness.session.interfaces",
    "Instance": "harness.session.interfaces",
    "Workload": "harness.session.interfaces",
    "Retriever": "harness.memory.retrieval.retriever",
    "Scorer": "harness.session.scorer",
    "Scoring": "harness.session.scorer",
    "Spec": "harness.protocol.base",
    "tool": "harness.session.tools",
    "ToolError": "harness.session.tools",
    "Ended": "harness.session.endings",
    "Workspace": "harness.session.workspace",
    "Article": "harness.session.knowledge",
    "Knowledge": "harness.session.knowledge",
    "Call": "harness.session.messages",
    "Message": "harness.session.messages",
    "Fault": "harness.session.model",
    "Reply": "harness.session.model",
    "Usage": "harness.session.model",
    "BadInput": "harness.errors",
    "Refused": "harness.errors",
}
"""Each name is imported when it is first used, so that the command line starts at once."""

__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return resolve_name(f"{_PUBLIC[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
