"""Check 14: hold the numbers in report.html against the recomputed results, by the rule in docs/format/report.md."""

import html
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import unquote

from verifier.faults import quote
from verifier.integrity.bag import REPORT, Bag
from verifier.numbers.compare import differences
from verifier.numbers.results import COUNTS, read_stated
from verifier.report.hiding import shown_pointers
from verifier.values import Object

MOST_PROBLEMS = 50
Pointer = tuple[str, ...]

_MARKUP = re.compile(
    r'<!--.*?(?:-->|\Z)|data-claim="(?P<claim>[^"]*)"'
    r'|<span data-ref="(?P<pointer>[^"<>]*)">(?P<text>[^<]*)</span>|(?P<stray>data-ref=")',
    re.DOTALL,
)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def check_report(bag: Bag, result: Object) -> None:
    """`result` holds what the verifier worked out for itself. `claims.json` only settles how a tie rounds."""
    if REPORT in bag:
        with bag.findings.guard(REPORT):
            found = problems(bag.read(REPORT).decode(), result, read_stated(bag))
            bag.findings.add(REPORT, islice(found, MOST_PROBLEMS))


def problems(page: str, result: Object, stated: Object) -> Iterator[str]:
    stated = stated | {"claims": {entry["id"]: entry for entry in stated["claims"]}}
    due = {pointer: _written(pointer, _settled(value, pointer, stated)) for pointer, value in _due(result)}
    seen, claim = set(), None
    for match in _MARKUP.finditer(page):
        if match["claim"] is not None:
            claim = _unescape(match["claim"])
        elif match["stray"]:
            yield f"has a pointer that is not around plain text: {quote(page[match.start() : match.end() + 60])}"
        elif match["pointer"] is not None:
            pointer, text = tuple(map(_unescape, match["pointer"].split("/"))), html.unescape(match["text"])
            seen.add(pointer)
            if pointer not in due:
                yield f"shows {_quoted(pointer)}, which is not among the results"
            elif pointer[0] == "claims" and pointer[1] != claim:
                yield f"shows {_quoted(pointer)} under another claim"
            elif text != due[pointer]:
                yield f"shows {_quoted(pointer)} as {quote(text)}, but it is recomputed as {quote(due[pointer])}"
    yield from (f"does not show {_quoted(pointer)}" for pointer in due if pointer not in seen)
    shown = {tuple(map(_unescape, pointer.split("/"))) for pointer in shown_pointers(page)}
    yield from (f"hides {_quoted(pointer)}" for pointer in due if pointer in seen and pointer not in shown)


def _due(result: Object) -> Iterator[tuple[Pointer, Any]]:
    """Every pointer that the page must have, with its value."""
    yield from (((key,), result[key]) for key in ("digest", "lock"))
    if result["rehearsal"]:
        yield ("rehearsal",), "Rehearsal: not evidence about a language model"
    for row in result["claims"]:
        if row["recomputed"]:
            yield from ((("claims", row["id"], *path), value) for path, value in _of_claim(row["recomputed"]))
    for arm, flow in result["flow"].items():
        yield from ((("flow", arm, key), flow[key]) for key in COUNTS)
        yield from ((("flow", arm, "states", state), count) for state, count in flow["states"].items())
        for measure, summary in result["summaries"][arm].items():
            yield ("summaries", arm, measure, "mean"), summary["mean"]
            if 0 < summary["n"] < flow["graded"]:
                yield ("summaries", arm, measure, "n"), summary["n"]
    yield from _of_groups(result["groups"])
    yield from ((("looks", key), count) for key, count in result["looks"].items() if key != "reason")
    for arm, totals in result["ingests"].items():
        yield from ((("ingests", arm, key), value) for key, value in totals.items())
    for judge, counts in result["judges"].items():
        yield from ((("judges", judge, key), counts[key]) for key in ("due", "graded"))
        for name, trial in counts["trial"].items():
            yield from ((("judges", judge, "trial", name, key), count) for key, count in trial.items())


def _of_groups(groups: Object) -> Iterator[tuple[Pointer, Any]]:
    for group, by_arm in groups.items():
        for arm, by_measure in by_arm.items():
            for measure, summary in by_measure.items():
                yield from ((("groups", group, arm, measure, key), summary[key]) for key in ("mean", "n"))


def _of_claim(entry: Object) -> Iterator[tuple[Pointer, Any]]:
    keys = ["estimate", "n", "status"]
    if entry["low"] is not None or entry["high"] is not None:
        keys += ["low", "high"]
    if entry["statement"]:
        keys += ["statement"]
    if entry["p"] is not None:
        keys += ["p", "p_adjusted", "tests"] if entry["tests"] > 1 else ["p", "p_adjusted"]
    yield from (((key,), entry[key]) for key in keys)
    decisive = entry.get("decisive")
    if decisive and (decisive["low"] is not None or decisive["high"] is not None):
        yield from ((("decisive", end), decisive[end]) for end in ("low", "high"))
    yield ("verdict",), entry["verdict"] or "descriptive"
    yield from ((("arms", arm, "mean"), used["mean"]) for arm, used in entry["arms"].items())
    yield from ((("bounds", end), value) for end, value in (entry["bounds"] or {}).items())


def _settled(value: Any, pointer: Pointer, stated: Any) -> Any:
    """The stated number where it agrees with the recomputed one, since the two may round a tie apart."""
    for key in pointer:
        stated = stated.get(key) if isinstance(stated, dict) else None
    return value if _is_count(pointer) or any(differences(stated, value)) else stated


def _is_count(pointer: Pointer) -> bool:
    if pointer[0] == "ingests":
        return pointer[-1] not in ("usd", "seconds")
    return pointer[0] in ("flow", "looks", "judges") or pointer[-1] in ("n", "tests")


def _written(pointer: Pointer, value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, str):
        return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), value)
    if _is_count(pointer):
        return f"{value:,}"
    return _probability(value) if pointer[-1] in ("p", "p_adjusted") else _quantity(value)


def _quantity(value: float) -> str:
    if abs(value) <= 1e-12:
        return "0.00"
    if value < 0:
        return "−" + _quantity(-value)
    if value < 0.01:
        return f"{value:.2g}"
    return f"{value:.2f}" if value < 999.995 else f"{value:,.0f}"


def _probability(p: float) -> str:
    return "<0.0001" if p < 0.0001 else format(p, "#.3g" if 0.0495 <= p < 0.0505 else "#.2g")


def _unescape(segment: str) -> str:
    return unquote(segment, errors="surrogatepass")


def _quoted(pointer: Pointer) -> str:
    return quote("/".join(pointer))
