"""The report's first screen: a sentence that says what was found, and a picture of the arms."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from harness.canonical import Json
from harness.deposit.folder import Deposit
from harness.numerals import number
from harness.protocol.worker import Profile
from harness.report import words
from harness.report.drawing import mean_and_reach
from harness.report.evidence import Evidence
from harness.text import some

MOST_ARMS = 16
_DECIDED = ("supported", "equivalent", "contradicted")


class Bar(NamedTuple):
    arm: str
    mean: float
    at: float
    low: float
    high: float
    """These three are percentages of the axis."""


class Picture(NamedTuple):
    measure: str
    bars: list[Bar]
    ends: tuple[float, float]


def finding(evidence: Evidence) -> str:
    """It counts every confirmatory claim, so that the one which it quotes cannot pass for the whole."""
    claims = [each for each in evidence.claims if each["status"] == "confirmatory" and each["verdict"]]
    if not claims:
        told = f"nothing is confirmed, as there is no confirmatory test.{_spread(evidence)}"
    else:
        told = _tally(claims) + _example(evidence, claims)
    if threatened := sum(bool(each["threats"]) and each["verdict"] != "withheld" for each in claims):
        told += f" A threat bears on {threatened} of the verdicts, so read those with care."
    return f"In this rehearsal, {told}" if evidence.protocol.rehearsal else told[0].upper() + told[1:]


def _tally(claims: list[Json]) -> str:
    verdicts = Counter("supported" if each["verdict"] == "equivalent" else each["verdict"] for each in claims)
    if len(verdicts) == 1:
        subject = (
            "the registered claim was" if len(claims) == 1 else f"all {len(claims)} registered claims were"
        )
        return f"{subject} {next(iter(verdicts))}."
    order = ("supported", "contradicted", "withheld", "inconclusive")
    (count, first), *rest = ((verdicts[verdict], verdict) for verdict in order if verdicts[verdict])
    lead = f"{count} of {len(claims)} registered claims {'was' if count == 1 else 'were'} {first}"
    return some([lead, *(f"{n} {verdict}" for n, verdict in rest)]) + "."


def _example(evidence: Evidence, claims: list[Json]) -> str:
    decided = next((each for each in claims if each["verdict"] in _DECIDED), None)
    if decided is None:
        return _spread(evidence)
    contrast, label = words.contrast(evidence.protocol, decided), evidence.label(decided["measure"])
    said = decided["statement"] or f"On {label}, {contrast} is {words.expectation(decided)}."
    lead = "The data go against this one" if decided["verdict"] == "contradicted" else "The first that held"
    return f" “{said.strip()}”" if len(claims) == 1 else f" {lead}: “{said.strip()}”"


def _spread(evidence: Evidence) -> str:
    if not (drawn := picture(evidence)) or len(drawn.bars) < 2:
        return ""
    lowest, highest = (pick(drawn.bars, key=lambda bar: bar.mean) for pick in (min, max))
    label = f"“{evidence.label(drawn.measure)}”"
    if lowest.mean == highest.mean:
        return f" Each arm below averaged {number(lowest.mean)} on {label}."
    ends = (f"{number(bar.mean)} in {bar.arm}" for bar in (lowest, highest))
    return f" On {label}, the arms below ran from {' to '.join(ends)}."


def picture(evidence: Evidence) -> Picture | None:
    """Each arm's mean on the first claim's measure. Controls have other work to do, and are left out."""
    measure = next(iter(evidence.measures), None)
    arms = [arm for arm in evidence.rows if arm not in evidence.protocol.controls] or list(evidence.rows)
    arms = [arm for arm in arms if measure and evidence.values(arm, measure)][:MOST_ARMS]
    if measure is None or not arms:
        return None
    found = {arm: mean_and_reach(evidence, arm, measure) for arm in arms}
    means = [mean for mean, _, _ in found.values()]
    reached = [0.0, *(end for mean, below, above in found.values() for end in (mean - below, mean + above))]
    ends = [*means, *(evidence.protocol.measures[measure].limits or reached)]
    low, high = min(ends), max(ends)

    def along(value: float) -> float:
        return round(100 * min(1, max(0, (value - low) / (high - low or 1))), 1)

    bars = [
        Bar(arm, m, along(m), along(m - below), along(m + above)) for arm, (m, below, above) in found.items()
    ]
    return Picture(measure, bars, (low, high))


def placed(deposit: Deposit, *models: Profile) -> str:
    """Models by where they ran. A provider only names a protocol, which any local server may speak."""
    by_place: dict[str, list[str]] = {}
    for model in models:
        place = " and ".join(dict.fromkeys(_places(deposit, model))) or _unplaced(model)
        by_place.setdefault(place, []).append(model.name)
    return "; ".join(f"{some(names)}, {place}" for place, names in by_place.items())


def _places(deposit: Deposit, model: Profile) -> Iterator[str]:
    for server in (server for run in deposit.launches.runs for server in run.get("servers", ())):
        if server["model"] == model.label and server["loopback"]:
            yield f"{'in Ollama ' if server['wire'] == 'ollama' else ''}on the author’s own machine"
        elif server["model"] == model.label:
            yield f"at {server['host']}"


def _unplaced(model: Profile) -> str:
    return (
        f"through the plug-in {model.provider}"
        if ":" in model.provider
        else "on a server that the deposit does not name"
    )
