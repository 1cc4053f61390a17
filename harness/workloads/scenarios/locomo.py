"""LoCoMo (Maharana and others, 2024) as scenarios, from a copy that the user supplies. Its labels are its authors'."""

import json
import re
from collections import Counter
from collections.abc import Collection
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from harness.canonical import Json, sha256
from harness.errors import BadInput
from harness.protocol.base import FieldError, Spec
from harness.workloads.scenarios.scenario import Atom, Scenario, Turn, one_line

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_SESSION = re.compile(r"session_(\d+)")
_TURN = re.compile(r"D:?(\d{1,6}):(\d{1,6})")


class Locomo(Spec):
    file: str
    """The file's text, as `{include: PATH}` gives it."""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        """`include` drops a final line end, so the digest may be of the text with one or without."""
        data = self.file.encode(errors="replace")
        if self.sha256 not in (sha256(data), sha256(data + b"\n")):
            raise FieldError(
                ("sha256",),
                f"is not the digest of the included text, which is {sha256(data)}; "
                "write file: {include: PATH}, and check that it is the copy you meant",
            )
        return self


class Loaded(NamedTuple):
    scenarios: list[Scenario]
    labels: Counter[str]
    """Evidence entries that were `sound`, `repaired` or `unusable`; and questions `without evidence`."""


def load(text: str) -> Loaded:
    labels = Counter[str]()
    try:
        scenarios = [each for record in json.loads(text) for each in _conversation(record, labels)]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{type(error).__name__}: {one_line(str(error))[:160]}"
        raise BadInput(
            f"the locomo file is not in LoCoMo's format ({cause}); see docs/reference/scenarios.md"
        ) from None
    return Loaded(scenarios, labels)


def _conversation(record: Json, labels: Counter[str]) -> list[Scenario]:
    said, name = record["conversation"], str(record["sample_id"])
    sessions = sorted(int(match[1]) for key in said if (match := _SESSION.fullmatch(key)))
    history = [
        Turn(id=turn_id(turn["dia_id"]), date=said[f"session_{number}_date_time"], text=turn_text(turn))
        for number in sessions
        for turn in said[f"session_{number}"]
    ]
    turns, scenarios = {turn.id for turn in history}, []
    for number, question in enumerate(record["qa"], 1):
        found = [turn for entry in question["evidence"] for turn in evidence(entry, turns, labels)]
        labels["without evidence"] += not found
        answerable = CATEGORIES[question["category"]] != "adversarial"
        scenarios.append(
            Scenario(
                id=f"{name}-{number:03}",
                family=CATEGORIES[question["category"]],
                split="holdout",
                lineage=name,
                query_lineage=name,
                history=history,
                request=question["question"],
                fields=["answer"],
                action="answer" if answerable else "abstain",
                atoms={"answer": Atom(value=one_line(str(question["answer"])))} if answerable else {},
                evidence=list(dict.fromkeys(found)),
            )
        )
    return scenarios


def turn_text(turn: Json) -> str:
    picture = f" [shares {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return f"{turn['speaker']}: {turn['text']}{picture}"


def turn_id(name: str) -> str:
    """`D3:7` as `d3_7`, also from `D:3:7` and `D3:07`. Empty for anything else."""
    found = _TURN.fullmatch(name)
    return f"d{int(found[1])}_{int(found[2])}" if found else ""


def evidence(entry: Any, turns: Collection[str], labels: Counter[str]) -> list[str]:
    """The turns that one entry names. Joined and misspelt ones are repaired; nothing is guessed."""
    pieces = re.findall(r"[^\s;,]+", str(entry))
    found = [turn for turn in map(turn_id, pieces) if turn in turns]
    if not found or len(found) < len(pieces):
        labels["unusable"] += 1
    else:
        labels["sound" if entry == found[0].upper().replace("_", ":") else "repaired"] += 1
    return found
