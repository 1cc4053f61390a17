"""What a plug-in may declare that it does. Each act waives one rule of conduct: see docs/reference/extending.md."""

from typing import Literal

Act = Literal[
    "write_files",
    "rewrite_results",
    "edit_context",
    "write_store",
    "log_checks",
    "add_turns",
    "withhold_tools",
    "end_cells",
]

IN_WORDS: dict[Act, str] = {
    "write_files": "change files in the work tree",
    "rewrite_results": "rewrite tool results",
    "edit_context": "edit the context",
    "write_store": "change the memory store",
    "log_checks": "give verdicts of its own",
    "add_turns": "add replies and tool results of its own",
    "withhold_tools": "offer a session only some of its tools",
    "end_cells": "end a cell in its own way",
}
