"""The step between reading a protocol and checking it, in which its workload reads what is more than YAML."""

from collections.abc import Mapping
from typing import Any

from harness.canonical import Json
from harness.protocol.base import Place
from harness.protocol.document import Document
from harness.protocol.parts import BUILT_IN, find
from harness.protocol.written import WrittenOptions, meaning, reread


def read_workload(document: Document, defaults: Mapping[str, Json]) -> list[str]:
    """Let a protocol's workload read its options, wherever they are given. Returns what it has to tell the user."""
    workload = document.written.get("workload")
    kind = meaning(workload.get("kind")) if isinstance(workload, dict) else None
    if not isinstance(kind, str) or kind not in BUILT_IN["workload"]:
        return []
    remarks: list[str] = []

    def read(options: Any, place: Place) -> Any:
        if isinstance(options, dict):
            inherited = defaults.get(f"workload.{kind}", {}) | workload
            find("workload", kind).read_options(
                WrittenOptions(options, place, inherited, document.lines, remarks, document.path.parent)
            )
        return options

    for pattern in ("workload", "arms.*.workload", "factors.*.levels.*.workload"):
        reread(document.written, pattern, read)
    return list(dict.fromkeys(remarks))
