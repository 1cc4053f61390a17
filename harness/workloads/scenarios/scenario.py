"""A scenario: a history, a request that leans on it, and the labels that only the gold may hold."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from harness.canonical import Json, digest
from harness.protocol.base import FieldError, Spec, Text, added

Action = Literal["answer", "clarify", "abstain"]
Split = Literal["development", "holdout"]
Label = Annotated[Text, Field(min_length=1, max_length=128)]
Key = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
"""Fit to be the key of an answer's line, or to stand as a word."""


class Turn(Spec):
    id: Key
    date: Text
    text: str
    seeded: bool | str = True
    """What a correct store holds of it: all, nothing, or this text."""
    cites: list[str] = added([])
    """The other turns that its seeded memory was made from."""


class Atom(Spec):
    value: Annotated[Text, Field(pattern=r"^[^\n]*\w[^\n]*$")]
    stale: Text | None = None
    """What the history said before a correction."""


class Scenario(Spec):
    id: Label
    family: Label
    split: Split
    lineage: Label
    """What it was derived from."""
    query_lineage: Label
    """What its request was derived from. Scenarios that share one are a cluster."""
    history: list[Turn]
    request: str
    fields: Annotated[list[Key], Field(min_length=1)]
    """What the reader is asked to fill in, whether or not it can."""
    action: Action = "answer"
    atoms: dict[str, Atom] = {}
    evidence: list[str] = []
    withheld: list[str] = []
    """Turns that must never reach the reader, such as what the user asked to have forgotten."""
    implicit: bool = False
    incident: bool = False

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        turns = {turn.id for turn in self.history}
        if len(turns) < len(self.history):
            raise FieldError(("history",), "has two turns with one id; give each its own")
        for name in ("evidence", "withheld"):
            if unknown := set(getattr(self, name)) - turns:
                raise FieldError((name,), f"names {min(unknown)}, which is no turn of the history")
        if unknown := {cited for turn in self.history for cited in turn.cites} - turns:
            raise FieldError(("history",), f"cites {min(unknown)}, which is none of its turns")
        if "action" in self.fields:
            raise FieldError(("fields",), "has action, which is the reply's first line; rename it")
        if self.atoms.keys() != (set(self.fields) if self.action == "answer" else set()):
            raise FieldError(("atoms",), "must give each field when the action is answer, and none otherwise")
        return self

    def gold(self, history_sha256: str) -> Json:
        facts: Json = {"action": {"group": "action", "value": self.action}}
        facts |= {field: {"group": "blanks", "value": ""} for field in self.fields}
        facts |= {field: {"group": "atoms", **atom.model_dump()} for field, atom in self.atoms.items()}
        for group in ("evidence", "withheld"):
            facts |= {f"{group} {turn}": {"group": group, "value": turn} for turn in getattr(self, group)}
        labels = self.model_dump(
            include={"id", "family", "split", "lineage", "query_lineage", "implicit", "incident"}
        )
        return {"facts": facts, "vars": labels | {"history_sha256": history_sha256}}


def one_line(text: str) -> str:
    return " ".join(text.split())


def history_digest(history: Sequence[Turn]) -> str:
    """Of what was said and when, so that new ids or another seeding do not make a history new."""
    return digest([[turn.date, turn.text] for turn in history])
