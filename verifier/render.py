"""The result as text for a terminal. Whatever came from a deposit is escaped first."""

from collections.abc import Iterator
from typing import Any

from verifier.values import Object, is_number

_ESTIMATE = ("estimate", "low", "high")
_TEST = ("p", "p_adjusted", "n", "status", "verdict")
_REPLIES = {
    "cut": "had a prompt cut by the server",
    "truncated": "had a reply truncated at the output cap",
    "unparsed": "left a tool call in a reply's text",
}
_ANSWERS = {
    "correct": "correct",
    "wrong": "wrong",
    "unanswered": "unanswered",
    "unformed": "not in the asked form",
}
_INGESTS = ("calls", "truncated", "unknown", "tokens", "usd", "seconds")


def render(result: Object) -> str:
    return page(
        _heading(result),
        _claims(result),
        _groups(result),
        _ingests(result["ingests"]),
        bullets("Judges", [_judge(name, counts) for name, counts in result["judges"].items()]),
        bullets("Threats", [_sentence(threat) for threat in result["threats"]]),
        bullets("Replies", list(_replies(result))),
        _answers(result["answers"]),
        bullets("Notes", result["notes"]),
        bullets("Not checked", result["unchecked"]),
        bullets("Problems", result["problems"]),
        *_review(result),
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
        "publication": result["publication"],
        "lock": result["lock"],
        "registered": result["registered"] != result["lock"] and result["registered"],
        "cells": cells,
        "looks": result["looks"] and _looks(result["looks"]),
    }
    return [f"{name:<12}{value}" for name, value in lines.items() if value]


def _looks(looks: Object) -> str:
    where = f"look {looks['final']} of {looks['of']}, after repetition {looks['repetitions']}"
    if looks["reason"] == "end":
        return f"ran to the end: {where}"
    return f"stopped early for {looks['reason']} at {where}; planned cells saved: {looks['saved']}"


def _claims(result: Object) -> list[str]:
    """The columns of the decisive interval are there only if some claim has one."""
    decisive = any((claim["recomputed"] or {}).get("decisive") for claim in result["claims"])
    extra = ["decisive low", "high", "level"] if decisive else []
    numbers = [*_ESTIMATE, *extra, "p", "p adj.", "n"]
    rows = [row for claim in result["claims"] for row in _rows(claim, result["threats"], decisive)]
    return table(["claim", "", *numbers, "status", "verdict", ""], rows, "<<" + ">" * len(numbers) + "<<<")


def _rows(claim: Object, threats: list[Object], decisive: bool) -> Iterator[list[str]]:
    stated, recomputed = claim["stated"] or {}, claim["recomputed"] or {}
    flags = "".join(f" [{flag}]" for flag in recomputed.get("flags", ()))
    named = "".join(f" [threat: {each['threat']}]" for each in threats if claim["id"] in each["claims"])
    mark = ("ok" if claim["ok"] else "DIFFERS") + named + flags
    yield [claim["id"][:60], "stated", *_columns(stated, decisive), ""]
    yield ["", "recomputed", *_columns(recomputed, decisive), mark]


def _columns(entry: Object, decisive: bool) -> list[str]:
    columns = [_show(entry.get(name)) for name in _ESTIMATE]
    if decisive:
        columns += _interval(entry.get("decisive"))
    return columns + [_show(entry.get(name)) for name in _TEST]


def _interval(interval: Any) -> list[str]:
    """A stated interval can have any shape."""
    fields = interval if isinstance(interval, dict) else {}
    low, high, level = (fields.get(name) for name in ("low", "high", "level"))
    return [_show(low), _show(high), _percentage(level)]


def _percentage(share: Any) -> str:
    return f"{100 * share:.5g}%" if is_number(share) else _show(share)


def _show(value: Any) -> str:
    if not is_number(value):
        return "-" if value is None else str(value)[:20]
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def _groups(result: Object) -> list[str]:
    """A column for each measure that a claim is about, or for every measure if there is no claim."""
    rows = [(group, arm, own) for group, by_arm in result["groups"].items() for arm, own in by_arm.items()]
    claimed = {claim["recomputed"]["measure"] for claim in result["claims"] if claim["recomputed"]}
    measures = sorted(claimed or {measure for _, _, own in rows for measure in own})
    return table(
        ["group", "arm", *(f"{measure} (n)" for measure in measures)],
        [[group, arm, *(_mean(own[measure]) for measure in measures)] for group, arm, own in rows],
        "<<" + ">" * len(measures),
    )


def _mean(summary: Object) -> str:
    return f"{_show(summary['mean'])} ({summary['n']})"


def _ingests(by_arm: Object) -> list[str]:
    rows = [
        [arm, f"{totals['graded']} of {totals['planned']}", *(_show(totals[name]) for name in _INGESTS)]
        for arm, totals in by_arm.items()
    ]
    return table(["ingests of", "graded", *_INGESTS], rows, "<>" + ">" * len(_INGESTS))


def _judge(name: str, counts: Object) -> str:
    trial = counts["trial"]
    shares = {kind: f"{each['passed']} of {each['tried']}" for kind, each in trial.items()}
    wrong = [f"{share} {kind}" for kind, share in shares.items() if kind not in ("gold", "unreadable")]
    parts = [f"{counts['graded']} of {counts['due']} verdicts graded"]
    if "gold" in trial:
        parts.append(f"gold accepted: {shares['gold']}")
    if wrong:
        parts.append(f"wrong answers accepted: {', '.join(wrong)}")
    if "unreadable" in trial:
        parts.append(f"unreadable replies: {trial['unreadable']['tried']}")
    if not trial:
        parts.append("its trial has no result")
    return f"{name}: {'; '.join(parts)}"


def _sentence(threat: Object) -> str:
    cells = _and([f"{n['affected']} of {n['cells']} cells of {arm}" for arm, n in threat["arms"].items()])
    effect = "withholds" if threat["withholds"] else "threatens"
    told = f"{threat['threat']} {effect} {_and(threat['claims'])}: in {cells}, {threat['cause']}; {threat['remedy']}."
    if threat["accepted"] is None:
        return told
    return f'{told} The protocol accepts this threat: "{" ".join(threat["accepted"].split())}"'


def _replies(result: Object) -> Iterator[str]:
    for sign, happened in _REPLIES.items():
        counts = {arm: replies[sign] for arm, replies in result["replies"].items() if replies[sign]}
        if cells := [f"{n} of {result['flow'][arm]['graded']} cells of {arm}" for arm, n in counts.items()]:
            yield f"{_and(cells)} {happened}"


def _answers(by_arm: Object) -> list[str]:
    """A row for each measure and arm in which an answer was wrong, or not in the asked form."""
    rows = [
        [measure, arm, *(str(counts[outcome]) for outcome in _ANSWERS)]
        for arm, by_measure in by_arm.items()
        for measure, counts in by_measure.items()
        if counts["wrong"] or counts["unformed"]
    ]
    return table(["answers to", "in arm", *_ANSWERS.values()], sorted(rows), "<<>>>>")


def _and(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _review(result: Object) -> list[list[str]]:
    if not result["review"]:
        return []
    subject = f"For a review of {result['study']}, deposit {result['digest'][:12]}, `verify` established:"
    return [
        bullets(subject, result["review"]["established"]),
        bullets("It leaves on the author's word:", result["review"]["on_trust"]),
    ]


def _conclusion(result: Object) -> str:
    if result["refused"]:
        return "REFUSED: checking stopped."
    if count := len(result["problems"]):
        return f"FAILED: {count} problem{'s' * (count > 1)}."
    count = len(result["claims"])
    rehearsal = " This is a rehearsal." if result["rehearsal"] else ""
    reason = result["looks"].get("reason", "end")
    stopped = "" if reason == "end" else f" The study stopped early for {reason}."
    recomputed = f"{count} claim{'s' * (count != 1)} recomputed from the event logs"
    return f"VERIFIED: {recomputed}{_caveat(result['threats'])}.{stopped}{rehearsal}"


def _caveat(threats: list[Object]) -> str:
    withheld = {claim for threat in threats if threat["withholds"] for claim in threat["claims"]}
    threatened = {claim for threat in threats for claim in threat["claims"]} - withheld
    counts = {"WITHHELD": len(withheld), "THREATENED": len(threatened)}
    said = [f"{count} {'is' if count == 1 else 'are'} {what}" for what, count in counts.items() if count]
    return f", but {_and(said)}: see Threats" if said else ""
