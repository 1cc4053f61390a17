"""How a reply ended and what it used, from each server's own words and counts."""

import re
from dataclasses import replace
from typing import Any

from harness.canonical import Json
from harness.models.untrusted import obj, text
from harness.session.messages import Call, Message
from harness.session.model import Fault, Reply, Stop, Usage

MAX_COUNT = 20_000_000
"""More tokens than any one call can use."""

_FINISHED = re.compile(
    r"|stop(_sequence)?|end(_turn)?|eos(_token)?|completed?|tool_(calls?|use)|function_call"
)
_CUT_SHORT = re.compile(r"(model_)?length|max_(output_)?tokens|model_context_window_exceeded|repetition")
_DECLINED = re.compile(
    r"(content_filter|refusal|safety|sensitive|recitation|prohibited_content|blocklist)\b.*"
)
_BAD_CALL = re.compile(r".*(malformed_function_call|unexpected_tool_call)")


def finished(message: Message, reason: str, usage: Usage | None, body: Json) -> Reply:
    """The reply, if the model itself ended it. Any other reason is taken for the server's failure."""
    stop: Stop = "tool_calls" if message.calls else "stop"
    word = reason.lower()
    if _CUT_SHORT.fullmatch(word):
        stop = "length"
    elif _DECLINED.fullmatch(word):
        stop = "refusal"
    elif _BAD_CALL.fullmatch(word):  # Gemini drops a call that it cannot parse. That is the model's failure.
        message, stop = replace(message, calls=message.calls or (Call("", "", reason),)), "tool_calls"
    elif not _FINISHED.fullmatch(word):
        raise Fault("transient", f"the server ended its reply with {reason!r}", billable=True)
    elif not (reason or usage or message.content or message.calls):
        raise Fault("transient", "the server sent an empty reply, with no finish reason", billable=True)
    served, upstream = text(body.get("model")), text(body.get("provider"))
    marks = {"id": text(body.get("id")), "fingerprint": text(body.get("system_fingerprint"))}
    return Reply(
        message,
        stop,
        usage,
        f"{served} via {upstream}" if upstream else served,
        response={name: mark for name, mark in marks.items() if mark},
        billed=_dollars(obj(body.get("usage"))),
    )


def _dollars(usage: Json) -> float | None:
    """What the server says that the call cost: OpenRouter in dollars, and xAI in ten-billionths of one."""
    for name, per_dollar in (("cost", 1), ("cost_in_usd_ticks", 1e10)):
        if type(usage.get(name)) in (int, float) and 0 < usage[name] < 1e6 * per_dollar:
            return float(usage[name] / per_dollar)
    return None


def optional(fields: Json, *names: str) -> Any:
    """The first of some counts that is there and not zero, or else 0."""
    return next((fields[name] for name in names if fields.get(name) not in (None, 0)), 0)


def believed(
    input: Any, cached: Any, cache_write: Any, output: Any, reasoning: Any, total: Any = 0
) -> Usage | None:
    """Usage that is no less than any of these counts implies. None if they cannot be true.

    Servers differ on reasoning. OpenAI counts it within the output, xAI beside it, and Gemini only in the total.
    """
    if not _are_counts(input, cached, cache_write, output, reasoning):
        return None
    unexplained = total - input - cached - cache_write - output if _are_counts(total) else 0
    beside = max(unexplained, reasoning if reasoning > output else 0)
    usage = Usage(input, cached, cache_write, output + beside, reasoning or beside)
    return usage if usage.tokens else None  # No call is free: a server that says so has not counted.


def openai_usage(fields: Json, input: str, output: str) -> Usage | None:
    """Both of OpenAI's wires count cached tokens within the input's, under names that `input` and `output` give."""
    details = fields | obj(fields.get(f"{input}_details"))
    whole = fields.get(input)
    cached = optional(details, "cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
    written = optional(details, "cache_write_tokens", "cache_creation_input_tokens")
    if not (isinstance(whole, int) and _are_counts(whole, cached, written)):
        return None
    reasoning = optional(fields | obj(fields.get(f"{output}_details")), "reasoning_tokens")
    return believed(
        whole - cached - written, cached, written, fields.get(output), reasoning, fields.get("total_tokens")
    )


def _are_counts(*values: Any) -> bool:
    return all(type(value) is int and 0 <= value <= MAX_COUNT for value in values)
