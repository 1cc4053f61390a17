"""From an error response to the kind of fault, which decides what the harness does next."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from harness.canonical import Json
from harness.models.untrusted import obj, text
from harness.models.wires.chat import first_choice
from harness.session.messages import Call, Message
from harness.session.model import FaultKind, Reply


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


_QUOTA = _any_of(
    "insufficient_quota",
    "billing_(error|hard_limit|not_active)",
    "credit balance",
    "insufficient (credits|balance)",
    "spend(ing)?[ _](limit|cap)",
    "API usage limits",
    "key limit exceeded",
    "request too large for .{0,200} per min",  # one request above the whole allowance never gets in
)
_OVERFLOW = _any_of(
    "context_length_exceeded",
    "exceed_context_size",
    "maximum (context|model) length",
    r"(exceed\w*|(longer|greater|larger) than) .{0,40}context (size|window|length|limit)",
    "context (size|window|length) .{0,20}(exceed|only)",
    "max_tokens must be at least 1",
    "(prompt|input) (is )?too long",
    "the model takes at most",
    "(input|prompt) (token count|length) .{0,30}exceeds",
    "maximum (allowed )?(prompt|input) length",
    "reduce the length of the messages",
    "exceeded model token limit",
    "prompt exceeds max length",
    "range of input length",
)
_CACHE_FULL = _any_of("context size has been exceeded")
"""llama.cpp says this to every request in flight when the cache that they share fills up."""
_SETUP = _any_of(
    "model_not_found",
    "invalid_api_key",
    "api[ _]key (is )?(not valid|invalid|expired)",
    "(pass a valid|incorrect) api key",
    "model not exist",
    "use /v1/responses",
    "not a valid model",
    "unsupported_(parameter|value)",
    "does not support (tools|thinking)",
    "enable-auto-tool-choice",
    "requires --jinja",
)
ROLES_MUST_ALTERNATE = _any_of("alternate", "unexpected role .?user.? after role .?tool")
_MODERATED = _any_of("flagged", "moderation")
_OUTPUT_SPENT = _any_of("max_tokens or model output limit was reached")  # OpenAI
_UNPARSED = _any_of("failed to parse input at pos", "error parsing tool call")  # llama.cpp, Ollama
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
    "invalid_prompt": 400,
}
_REMEDIES: dict[FaultKind, str] = {
    "auth": "check the key, the model's name, the profile's wire and settings, and --base-url",
    "quota": "add credit or raise the provider's limit",
}
_SETTING_REMEDIES = {
    _any_of("/v1/responses"): "set `wire: responses` in the profile",
    _any_of("only supported in v1/chat", r"(cannot|invalid url|not found).{0,40}/responses"): (
        "set `wire: chat` in the profile"
    ),
    _any_of(
        "budget_tokens", r"thinking\.type"
    ): "take `thinking` out of extra_body, and set reasoning_effort",
    _any_of("temperature"): "set `temperature: null` in the profile",
    _any_of("top_p"): "set `top_p: null` in the profile",
    _any_of("use .max_completion_tokens"): "set `output_cap_field: max_completion_tokens` in the profile",
    _any_of(r"reasoning[._]effort", r"output_config\.effort"): "change the profile's reasoning_effort",
    _any_of("cache_control"): "set `prompt_cache: false` in the profile",
    _any_of("system role not supported"): "set the protocol's worker.system to an empty text",
    _any_of(r"max_(\w+_)?tokens"): "change the profile's max_output",
}


def remedy(kind: FaultKind, words: str) -> str | None:
    """What to change, as exactly as the server's words allow."""
    if kind in ("auth", "rejected"):
        for pattern, advice in _SETTING_REMEDIES.items():
            if pattern.search(words):
                return advice
    return _REMEDIES.get(kind)


@dataclass(frozen=True)
class Failure:
    status: int
    """The HTTP status, or the one that an error inside a 200 stands for."""
    words: str
    billable: bool

    def reply(self) -> Reply | None:
        """Some servers report the model's own failure as an error. A retry would give it a second chance."""
        if _UNPARSED.match(self.words):
            return Reply(Message("assistant", "", (Call("", "", self.words),)), "tool_calls", None, "")
        if _OUTPUT_SPENT.search(self.words):
            return Reply(Message("assistant", ""), "length", None, "")
        return None

    def kind(self, headers: Mapping[str, str], *, promises_retry_after: bool) -> FaultKind:
        """`promises_retry_after`: this API sends the header with every limit that waiting will clear."""
        status, words, advice = self.status, self.words, headers.get("x-should-retry")
        if status == 402 or _QUOTA.search(words):
            return "quota"
        if status == 429:
            unending = promises_retry_after and not self.billable and retry_after(headers) is None
            return "quota" if unending and "rate_limit_error" in words and advice != "true" else "rate_limit"
        if status >= 500 and _CACHE_FULL.search(words):
            return "rate_limit"
        if status == 413 or _OVERFLOW.search(words):
            return "overflow"
        if status == 403 and _MODERATED.search(words):
            return "rejected"
        if 300 <= status < 400 or status in (401, 403, 404, 405, 407, 410) or _SETUP.search(words):
            return "auth"
        if status in (503, 529):
            return "rate_limit"
        clears = status >= 500 or status in (408, 409, 425)
        return "transient" if advice == "true" or (clears and advice != "false") else "rejected"


def failure(status: int, body: Json, raw: str) -> Failure | None:
    """The error that a response reports, in any server's shape, even under HTTP 200."""
    error = body.get("error") or first_choice(body).get("error")
    accepted = 200 <= status < 300
    if accepted and not error and "error" not in (body.get("object"), body.get("type")):
        return None
    fields = obj(error) or body
    code, kind = fields.get("code"), text(fields.get("type"))
    said = [text(error), text(fields.get("message")), text(fields.get("detail"))]
    said.append(text(obj(fields.get("metadata")).get("raw")))
    labels = [kind, text(code), text(obj(fields.get("details")).get("error_code"))]
    words = " ".join(filter(None, said)) or raw
    if any(labels):
        words += f" ({', '.join(dict.fromkeys(filter(None, labels)))})"
    if not accepted:
        return Failure(status, words, billable=status == 408 or (status >= 500 and status not in (503, 529)))
    if isinstance(code, int | str) and re.fullmatch("[45][0-9][0-9]", str(code)):
        return Failure(int(code), words, billable=True)
    return Failure(_STATUS_OF_TYPE.get(text(code)) or _STATUS_OF_TYPE.get(kind, 500), words, billable=True)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from milliseconds, seconds or a date. A date is read by the server's own clock."""
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) / scale
        except ValueError:
            continue
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    if until := _date(headers.get("retry-after", "")):
        return max(0.0, (until - (_date(headers.get("date", "")) or datetime.now(UTC))).total_seconds())
    return None


def _date(header: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
