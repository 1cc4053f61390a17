"""A deposit for a paper: its claims and its arms' means as Markdown and LaTeX tables, and its claims as macros."""

import re

from harness.analysis.decisive import shown
from harness.analysis.threats import results_of
from harness.canonical import Json
from harness.deposit.folder import Deposit
from harness.numerals import interval, number, p_value
from harness.report import words
from harness.report.evidence import Evidence
from harness.report.threats import findings, verdict_with_threats
from harness.text import printable

_COLUMNS = ("id", "statement", "contrast", "n", "estimate", "interval", "padjusted", "verdict", "status")
_MEASURES_ON_A_PAGE = 4
_TEX = str.maketrans(
    {character: rf"\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"−": r"\ensuremath{-}", "–": "--", "’": "'"}
)


def markdown(deposit: Deposit) -> str:
    heads, *rows = _table(deposit)
    rules = ["---:" if key in ("n", "estimate", "interval", "padjusted") else "---" for key in _COLUMNS]
    lines = [heads, rules, *([_markdown(text) for text in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{_markdown(_caption(deposit))}\n"


def latex(deposit: Deposit) -> str:
    """A `table` that needs no package. Each claim's words stand over its numbers, so that it fits a page."""
    (_, _, _, *heads), *rows = ([_tex(text) for text in row] for row in _table(deposit))
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\tabcolsep=4pt",
        rf"\caption{{{_tex(_caption(deposit))}}}\medskip",
    ]
    lines += [r"\begin{tabular}{rrrrll}", r"\hline", " & ".join(heads) + r" \\", r"\hline"]
    for name, statement, contrast, *numbers in rows:
        tested = f"Hypothesis: {statement} " if statement else ""
        lines.append(
            rf"\multicolumn{{6}}{{p{{0.9\linewidth}}}}{{\textbf{{{name}}}. {tested}\emph{{{contrast}}}}} \\"
        )
        lines.append(" & ".join(numbers) + r" \\[0.6ex]")
    return "\n".join([*lines, r"\hline", r"\end{tabular}", r"\end{table}", ""])


def macros(deposit: Deposit) -> str:
    r"""Defines `\claim{ID}{FIELD}`, which stops LaTeX at a name that it does not know, and `\claimsource`."""
    evidence = Evidence(deposit)
    lines = [
        f"% {_tex(_caption(deposit))}",
        rf"\newcommand{{\claimsource}}{{{_tex(_caption(deposit))}}}",
        r"\newcommand{\claim}[2]{\ifcsname claim/#1/#2\endcsname\csname claim/#1/#2\endcsname"
        r"\else\errmessage{There is no claim #1 with the field #2}\fi}",
    ]
    for entry in evidence.claims:
        key = re.sub(r"[^A-Za-z0-9._-]", lambda match: f"+{ord(match[0]):X}+", entry["id"])
        for field, text in _fields(evidence, entry).items():
            lines.append(rf"\expandafter\def\csname claim/{key}/{field}\endcsname{{{_tex(text)}}}")
    return "\n".join([*lines, ""])


def markdown_summaries(deposit: Deposit) -> str:
    names, (heads, *rows) = _summaries(deposit, list(deposit.protocol.measures))
    rules = ["---"] * names + ["---:"] * (len(heads) - names)
    lines = [map(_markdown, heads), rules, *(map(_markdown, row) for row in rows)]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"{table}\n{_markdown(_summaries_caption(deposit))}\n"


def latex_summaries(deposit: Deposit) -> str:
    """A `table` for every few measures, so that each fits the width of a page."""
    measures, lines = list(deposit.protocol.measures), []
    for start in range(0, len(measures), _MEASURES_ON_A_PAGE):
        names, table = _summaries(deposit, measures[start : start + _MEASURES_ON_A_PAGE])
        heads, *rows = ([_tex(text) for text in row] for row in table)
        heads[names:] = [
            rf"\parbox[b]{{0.16\linewidth}}{{\raggedleft {text}\strut}}" for text in heads[names:]
        ]
        lines += [
            r"\begin{table}",
            r"\centering\footnotesize\tabcolsep=4pt",
            rf"\caption{{{_tex(_summaries_caption(deposit))}}}\medskip",
            rf"\begin{{tabular}}{{{'l' * names}{'r' * (len(heads) - names)}}}",
            r"\hline",
            " & ".join(heads) + r" \\",
            r"\hline",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
    return "\n".join([*lines, ""])


def _summaries(deposit: Deposit, measures: list[str]) -> tuple[int, list[list[str]]]:
    """How many columns hold names, and the rows under their head: each arm over all cells, then in each group."""
    protocol, results = deposit.protocol, deposit.results
    blocks = [("All", results["summaries"]), *results.get("groups", {}).items()]
    table = [["Group", "Arm", *(protocol.measures[name].label or name for name in measures)]]
    for group, arms in blocks:
        for index, arm in enumerate(protocol.arms):
            table.append(["" if index else group, arm, *(_mean(arms[arm][name]) for name in measures)])
    return (2, table) if len(blocks) > 1 else (1, [row[1:] for row in table])


def _mean(summary: Json) -> str:
    """A rate gets a third decimal, since arms often differ by less than a point."""
    mean = summary["mean"]
    text = f"{mean:.3f}" if mean is not None and (mean == 0 or 0.01 <= mean <= 1) else number(mean)
    return f"{text} ({summary['n']:,})"


def _summaries_caption(deposit: Deposit) -> str:
    what = f"Means of {deposit.protocol.name}, from deposit {deposit.digest[:16]}."
    return _with_notices(deposit, f"{what} In brackets is the number of cells that have a value.")


def _fields(evidence: Evidence, entry: Json) -> dict[str, str]:
    rehearsal = " (rehearsal)" if evidence.protocol.rehearsal else ""
    limits = shown(entry, evidence.protocol.analysis.level)
    level = f" ({words.percent(limits['level'])})" if "decisive" in entry else ""
    return {
        "id": entry["id"],
        "statement": entry["statement"],
        "contrast": f"{evidence.label(entry['measure'])}: {words.contrast(evidence.protocol, entry)}",
        "n": f"{entry['n']:,}",
        **{key: number(entry[key]) for key in ("estimate", "low", "high")},
        "interval": interval(limits["low"], limits["high"]) + level,
        "p": p_value(entry["p"]),
        "padjusted": p_value(entry["p_adjusted"]),
        "verdict": verdict_with_threats(entry, entry["verdict"] or words.DESCRIPTIVE),
        "status": entry["status"] + rehearsal,
    }


def _table(deposit: Deposit) -> list[list[str]]:
    evidence, is_decisive = Evidence(deposit), deposit.protocol.rules.intervals == "decisive"
    span = "Interval (level)" if is_decisive else f"{words.level(deposit.protocol)} interval"
    heads = ["Claim", "Hypothesis", "Measure", "n", "Estimate", span, "Adjusted p", "Verdict", "Status"]
    rows = (_fields(evidence, entry) for entry in evidence.claims)
    return [heads, *([row[key] for key in _COLUMNS] for row in rows)]


def _caption(deposit: Deposit) -> str:
    what = f"Claims of {deposit.protocol.name}, from deposit {deposit.digest[:16]}."
    return _with_notices(deposit, f"{what} An inconclusive claim is neither shown nor ruled out.")


def _with_notices(deposit: Deposit, caption: str) -> str:
    notice = f"{words.REHEARSAL}. " if deposit.protocol.rehearsal else ""
    threats = "".join(
        f" {each.title}. {each.text}" for each in findings(deposit.protocol, results_of(deposit))
    )
    return f"{notice}{caption}{threats}"


def _line(text: str) -> str:
    return " ".join(printable(text).split())


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$~&#!@]|:(?=//)", r"\\\g<0>", _line(text))


def _tex(text: str) -> str:
    return _line(text).translate(_TEX)
