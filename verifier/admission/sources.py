"""Version 2: the evidence that was recovered through its sources, and rules 11 to 15."""

from collections.abc import Iterator
from operator import itemgetter

from verifier.admission.schema import Flaws, label
from verifier.values import Object

TOP_RANKS = 20
MOST_EXPECTED = 20
PER_SEARCH = 3

_source = itemgetter("source_id", "text_sha256")
_whereabouts = itemgetter("session_id", "event_sequence")


def recovered(scenario: Object, observation: Object, stage: str) -> set[str]:
    """The evidence ids whose expected sources all reached a stage."""
    there = {_source(witness) for witness in observation["recovered_sources"] if _reached(witness, stage)}
    return {
        evidence
        for evidence, expected in scenario["evidence_sources"].items()
        if expected and there.issuperset(map(_source, expected))
    }


def _reached(witness: Object, stage: str) -> bool:
    if stage == "ranked":
        return witness["anchor_rank"] is not None and witness["anchor_rank"] <= TOP_RANKS
    if stage == "rendered":
        return bool(witness["rendered"])
    return stage == "candidates"


def broken(bundle: Object) -> Flaws:
    expected = {}
    for scenario in bundle["scenarios"]:
        lists = scenario["evidence_sources"].values()
        expected[scenario["id"]] = pairs = {_source(source) for sources in lists for source in sources}
        for sources in lists:
            if not 1 <= len(sources) <= MOST_EXPECTED:
                yield f"a piece of evidence must have 1 to {MOST_EXPECTED} expected sources", scenario["id"]
            if len({source["source_id"] for source in sources}) < len(sources):
                yield "a piece of evidence expects one source twice", scenario["id"]
        if len(dict(pairs)) < len(pairs):
            yield "a scenario gives one source two digests", scenario["id"]
    for observation in bundle["observations"]:
        if observation["scenario_id"] in expected:  # A gate names the foreign ones.
            for flaw in _flaws_of_witnesses(observation, expected[observation["scenario_id"]]):
                yield flaw, label(observation)


def _flaws_of_witnesses(observation: Object, expected: set[tuple[str, str]]) -> Iterator[str]:
    witnesses = observation["recovered_sources"]
    if not expected.issuperset(map(_source, witnesses)):
        yield "a witness matches no expected source of its scenario"
    if any(
        len(set(map(name, witnesses))) < len(witnesses) for name in (itemgetter("source_id"), _whereabouts)
    ):
        yield "a source is witnessed twice"
    if len(witnesses) > PER_SEARCH * observation["searches"]:
        yield f"an observation has more than {PER_SEARCH} witnesses for each search"
    if any(witness["anchor_rank"] is None for witness in witnesses):
        yield "a witness has no `anchor_rank`"
