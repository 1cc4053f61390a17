"""Each threat in words: what happened, to which claims, and what to do about it."""

from typing import NamedTuple

from verifier.integrity.rules import rules_of
from verifier.numbers.threats.claims import Threat, accepted_threats
from verifier.values import Object


class Wording(NamedTuple):
    cause: str
    remedy: str


_WORDING = {  # By sign.
    "cut": Wording(
        "the server dropped part of a prompt",
        "serve the model with a longer context, or set `context_window` to what it has",
    ),
    "truncated": Wording("a reply met the output cap", "raise `max_output`"),
    "unparsed": Wording("a reply left a tool call in its text", "mend the server's tool-call parser"),
    "blank": Wording("no answer was in the asked form", "reword the prompt"),
    "unpriced": Wording(
        "a call had no usage, so its cost is a reservation", "use a server that reports usage"
    ),
    "unmetered": Wording(
        "an MCP server could call a model unmetered", "set `calls_models: false` on a server that calls none"
    ),
    "unshown": Wording(
        "a seeded value was right though no request held it", "look for a leak, or for an edited log"
    ),
    "empty_handed": Wording(
        "every search of the memory system found nothing, as when it has stored nothing",
        "read one of its ingests with `harness show`",
    ),
    "failed_judge": Wording(
        "the score is from a judge that, in its trial, often refused the gold or accepted another question's answer",
        "judge the answers again with a better one",
    ),
    "missing": Wording(
        "a score is missing, and the verdict depends on it", "run the study anew, with more `attempts`"
    ),
}


def explain_threats(protocol: Object, by_claim: dict[str, list[Threat]]) -> list[Object]:
    """One item for each threat and the claims that share it. It takes two only if an arm's count differs by claim."""
    groups: list[tuple[Threat, list[str]]] = []
    for claim, threats in by_claim.items():
        for threat in threats:
            group = next((group for group in groups if _agree(group[0], threat)), None)
            if group is None:
                groups.append(group := (Threat(threat.name, set(), {}), []))
            shared, claims = group
            shared.signs.update(threat.signs)
            shared.shares.update(threat.shares)
            claims.append(claim)
    groups.sort(key=lambda group: group[0].name)
    return [_explain(protocol, threat, claims) for threat, claims in groups]


def _agree(one: Threat, other: Threat) -> bool:
    return one.name == other.name and all(
        one.shares.get(arm, own) == own for arm, own in other.shares.items()
    )


def _explain(protocol: Object, threat: Threat, claims: list[str]) -> Object:
    reason = accepted_threats(protocol).get(threat.name)
    wordings = [wording for sign, wording in _WORDING.items() if sign in threat.signs]
    return {
        "threat": threat.name,
        "claims": claims,
        "withholds": reason is None and rules_of(protocol)["threats"] == "withhold",
        "accepted": reason,
        "arms": {arm: share._asdict() for arm, share in sorted(threat.shares.items())},
        "cause": ", or ".join(wording.cause for wording in wordings),
        "remedy": ", and ".join(wording.remedy for wording in wordings),
    }
