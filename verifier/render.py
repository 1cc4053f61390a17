"""The result as text for a terminal. Whatever came from a deposit is escaped first."""

from collections.abc import Iterator
from typing import Any

from verifier.values import Object, is_number

_HEADER = ["claim", "", "estimate", "low", "high", "p", "p adj.", "n", "status", "verdict", ""]
_FIELDS = ("estimate", "low", "high", "p", "p_adjusted", "n", "status", "verdict")


def render(result: Object) -> str:
    rows = [row for claim in result["claims"] for row in _rows(claim)]
    return page(
        _heading(result),
        table(_HEADER, rows, "<<>>>>>><<<"),
        bullets("Notes", result["notes"]),
        bullets("Not checked", result["unchecked"]),
        bullets("Problems", result["problems"]),
        [_conclusion(result)],
    )


def page(*blocks: list[str]) -> str:
    """The blocks of lines that are not empty, with a blank line between them."""
    return "\n\n".join("\n".join(map(_printable, block)) for block in blocks if block)


def bullets(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  - {line}" for line in lines)] if lines else []


def table(header: list[str], rows: list[list[str]], alignments: str) -> list[str]:
    """`alignments` has `<` or `>` for each column. With no rows there is no table."""
    escaped = [[_printable(text) for text in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*escaped, strict=True)]
    lines = ["  ".join(map("{:{}{}}".format, row, alignments, widths)).rstrip() for row in escaped]
    return lines if rows else []


def _printable(text: str) -> str:
    """Escape whatever a terminal would obey rather than show, line ends and bidirectional marks included."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _heading(result: Object) -> list[str]:
    cells = ", ".join(f"{count} {name}" for name, count in result["cells"].items() if count is not None)
    lines = {
        "study": result["study"],
        "deposit": result["digest"],
        "lock": result["lock"],
        "registered": result["registered"] != result["lock"] and result["registered"],
        "cells": cells,
    }
    return [f"{name:<12}{value}" for name, value in lines.items() if value]


def _rows(claim: Object) -> Iterator[list[str]]:
    stated, recomputed = claim["stated"] or {}, claim["recomputed"] or {}
    flags = "".join(f" [{flag}]" for flag in recomputed.get("flags", ()))
    mark = ("ok" if claim["ok"] else "DIFFERS") + flags
    yield [claim["id"][:60], "stated", *(_show(stated.get(name)) for name in _FIELDS), ""]
    yield ["", "recomputed", *(_show(recomputed.get(name)) for name in _FIELDS), mark]


def _show(value: Any) -> str:
    if not is_number(value):
        return "-" if value is None else str(value)[:20]
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def _conclusion(result: Object) -> str:
    if result["refused"]:
        return "REFUSED: checking stopped."
    if count := len(result["problems"]):
        return f"FAILED: {count} problem{'s' * (count > 1)}."
    count = len(result["claims"])
    rehearsal = " This is a rehearsal." if result["rehearsal"] else ""
    return f"VERIFIED: {count} claim{'s' * (count != 1)} recomputed from the event logs.{rehearsal}"
