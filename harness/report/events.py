"""The events that are not messages, each in a sentence, with any text that goes with it."""

import json
from typing import Any

from harness.canonical import Json
from harness.numerals import cell_value
from harness.report.words import ENDINGS
from harness.text import some

_SENTENCES = {
    "surfacing": "{channel} surfaced {address}",
    "progress": "stage {step} of {steps} was delivered",
    "turn": "turn {number} of the trace begins",
    "steer": "{name}: {action}",
    "fault": "call {call} failed ({kind}): {detail}",
    "ping": "the server was asked whether it was up",
    "reuse": "the reply of {lender} was used again, with no call",
    "evidence": "memories {stage}: {content}",
    "source": "the search read turn {source}, which {memory} cites",
    "ingest": "the memory system took in {documents} documents",
    "share": "this cell bears one of {cells} equal shares of the ingest {lender}",
    "retrieval": "the search for “{query}” found {found}, of which {shown} were shown",
    "observation": "the table gives {name} as {value}",
    "charge": "call {call}, to something outside the harness, took {tokens} tokens",
}
_MEMORY_ACTS = {"read": "read the note", "write": "wrote the note", "journal": "journalled"}


def in_words(event: Json) -> tuple[str, str]:
    """An event of a type or shape that is not known here, such as a plug-in's, is given by its fields."""
    try:
        sentence = (
            _SENTENCES[event["type"]].format_map(event) if event["type"] in _SENTENCES else _told(event)
        )
    except (KeyError, TypeError, ValueError):
        sentence = None
    if sentence is not None:
        return sentence, _printed(event)
    kind = str(event["type"])
    text = "; ".join(
        f"{key} {as_text(value)}"
        for key, value in event.items()
        if key not in ("type", "session") and value != ""
    )
    return (kind, text) if len(text) > 200 or "\n" in text else (f"{kind}: {text}", "")


def _told(event: Json) -> str | None:
    """An empty sentence is for an event that the transcript tells in another way."""
    match event:
        case {"type": "usage", "tokens": int(tokens)}:
            how = (
                " (reserved; none reported)"
                if event.get("unknown")
                else " (estimated)" * bool(event.get("estimated"))
            )
            return f"call {event['call']}: {tokens:,} tokens{how}"
        case {"type": "audit", "found": [], "carried": list(carried)}:
            notes = f" The worker’s own notes have some, in {some(carried)}" if carried else ""
            return (
                f"no answer was lying in the work tree’s {event['files']:,} files.{notes}"
                if event["values"]
                else ""
            )
        case {"type": "audit", "found": list(found)}:
            return f"answers were within the worker’s reach, in {some([each['path'] for each in found])}"
        case {"type": "ranking", "standout": float() | int() | None as ratio, "offered": list(offered)}:
            outcome = f"offered {', '.join(map(str, offered))}" if offered else "nothing offered"
            return f"ranking: standout {'∞' if ratio is None else format(ratio, '.3f')}, {outcome}"
        case {"type": "memory", "action": "search", "query": str(query)}:
            return f"searched memory for “{query}”, and got {len(event.get('hits') or ())} hits"
        case {"type": "memory", "action": "map"}:
            return "listed the notes"
        case {"type": "memory", "action": str(action)} if action in _MEMORY_ACTS:
            return f"{_MEMORY_ACTS[action]} {event['address']}" if event["address"] else "found no note there"
        case {"type": "hint", "skipped": True}:
            return f"no relevance hint was given: {event['failure']}"
        case {"type": "hint"}:
            return f"the {event['scorer']} scorer ranked {event['scored']} of {event['asked']} notes"
        case {"type": "check", "passed": bool(passed)}:
            reason = f": {event['reason']}" if event.get("reason") else ""
            return f"the {event['by']} {'passed' if passed else 'failed'} {event['name']}, at {event['stage']}{reason}"
        case {"type": "reward", "value": value}:
            return f"the hidden tests of {event['stage']} gave {cell_value(value)}"
        case {"type": "recorded", "kind": "tests"}:
            return "the hidden tests printed"
        case {"type": "recorded"}:
            return ""
        case {"type": "snapshot", "action": action}:
            return "the work tree was saved" if action == "take" else "the saved work tree is used again"
        case {"type": "file", "content": None}:
            return f"{event['path']} was deleted"
        case {"type": "end", "state": str(state)}:
            why = event.get("detail") or ENDINGS.get(state)
            return f"ended as {state.replace('_', ' ')}" + (f": {why}" if why else "")
    return None


def _printed(event: Json) -> str:
    match event:
        case {"type": "recorded", "kind": "tests", "result": {"output": str(output)}}:
            return output
    return ""


def reasoning_in(blocks: Any) -> str:
    """The readable part of a reply's reasoning. Each provider wraps it in its own way, and some encrypt it."""
    if isinstance(blocks, list):
        return "\n".join(filter(None, map(reasoning_in, blocks)))
    if not isinstance(blocks, dict):
        return ""
    readable = ("text", "thinking", "summary", "content", "reasoning", "reasoning_content")
    parts = (
        value if isinstance(value, str) and key in readable else reasoning_in(value)
        for key, value in blocks.items()
    )
    return "\n".join(dict.fromkeys(filter(None, parts)))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
