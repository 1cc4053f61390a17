"""A chain's folder, read as data. See docs/reference/chains.md."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from harness.canonical import Json
from harness.draws import Draws
from harness.errors import BadInput
from harness.protocol.base import FieldError, Place, Spec
from harness.protocol.document import Document
from harness.protocol.explain import read
from harness.protocol.written import Included, gold_as_typed, reread
from harness.session.workspace import relative

Stage = Literal["plant", "probe"]
"""A session whose work is graded."""
STAGES: tuple[Stage, ...] = ("plant", "probe")
BLANK = re.compile(r"\{\{(\w+)\}\}")
_NAME = re.compile(r"[a-z][a-z0-9_]*")
_NEEDED = ("chain.yaml", "exercise.py", "grader.py", "seed/")
_SOLUTIONS = ("solutions/plant/reference/", "solutions/probe/reference/", "solutions/probe/naive/")


class Prompts(Spec):
    plant: str
    distractor: str
    probe: str


class Fact(Spec):
    group: str = "facts"
    value: Annotated[str, Field(min_length=1)]
    """Each `#` becomes a hex digit, drawn for the repetition."""
    question: str
    sources: list[str] = []
    """Files of the seed that may hold the value."""


class Checks(Spec):
    plant: list[str] = []
    probe: list[str] = []


class ChainSpec(Spec):
    """What chain.yaml says."""

    about: str = ""
    tests: str | None = None
    """The command that runs the visible tests."""
    prompts: Prompts
    facts: Annotated[dict[str, Fact], Field(min_length=1)]
    checks: Checks
    naive_fails: Checks

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for name in self.facts:
            if not _NAME.fullmatch(name):
                raise FieldError(("facts", name), "needs a name of small letters, digits and underscores")
        for stage in STAGES:
            checks = getattr(self.checks, stage)
            if not checks or len(set(checks)) < len(checks):
                raise FieldError(("checks", stage), "needs at least one check, and each only once")
            if unknown := set(getattr(self.naive_fails, stage)) - set(checks):
                raise FieldError(
                    ("naive_fails", stage), f"names {min(unknown)}, which is not in checks.{stage}"
                )
        if not self.naive_fails.probe:
            raise FieldError(
                ("naive_fails", "probe"), "is empty; name the checks that the obvious solution fails"
            )
        for session in ("distractor", "probe"):
            if blank := BLANK.search(getattr(self.prompts, session)):
                raise FieldError(
                    ("prompts", session), f"gives away {blank[0]}; only the plant may state a fact"
                )
        return self


@dataclass(frozen=True, eq=False)
class Chain:
    spec: ChainSpec
    texts: Mapping[str, str]

    def under(self, folder: str) -> dict[str, str]:
        start = f"{folder}/"
        return {
            path[len(start) :]: text for path, text in sorted(self.texts.items()) if path.startswith(start)
        }

    def solution(self, session: str, kind: str) -> dict[str, str]:
        """The files that a solution replaces, with their blanks. Empty if the chain has none."""
        return self.under(f"solutions/{session}/{kind}")

    def draw(self, draws: Draws) -> dict[str, str]:
        return {
            name: re.sub("#", lambda _: draws.hex(1), fact.value)
            for name, fact in sorted(self.spec.facts.items())
        }

    def gold(self, values: Mapping[str, str]) -> Json:
        facts = sorted(self.spec.facts.items())
        return {"facts": {n: {"group": f.group, "value": values[n], "sources": f.sources} for n, f in facts}}


def filled(text: str, values: Mapping[str, str]) -> str:
    """Double braces around anything but a fact's name are the text's own."""
    return BLANK.sub(lambda blank: values.get(blank[1], blank[0]), text)


def as_files(texts: Mapping[str, str], values: Mapping[str, str]) -> dict[str, bytes]:
    return {path: filled(text, values).encode(errors="replace") for path, text in texts.items()}


def refuse_cut_gold(chain: Any, _: Place) -> Any:
    """A `#` in a fact's value is a digit to draw, but after a space YAML takes it for a comment."""
    if isinstance(chain, Included) and chain.folder and (file := chain.folder.files.get("chain.yaml")):
        reread(Document(file).written, "facts.*.value", gold_as_typed)
    return chain


def chain_of(name: str, texts: Mapping[str, str]) -> Chain:
    """Raises `FieldError` for a folder that is no chain."""
    return _parse(name, tuple(sorted(texts.items())))


@lru_cache(maxsize=64)
def _parse(name: str, files: tuple[tuple[str, str], ...]) -> Chain:
    texts = dict(files)
    for path in texts:
        if relative(path) != path:
            raise FieldError((name,), f"has a file named {path!r}; give a plain path inside the folder")
    for needed in (*_NEEDED, *_SOLUTIONS):
        if not any(path.startswith(needed) if needed[-1] == "/" else path == needed for path in texts):
            raise FieldError(
                (name,), f"has no {needed}; a chain's folder needs {', '.join(_NEEDED + _SOLUTIONS)}"
            )
    with TemporaryDirectory() as folder:  # Alone there, it can include nothing that the lock does not bind.
        (file := Path(folder, "chain.yaml")).write_bytes(texts["chain.yaml"].encode(errors="replace"))
        try:
            spec = read(ChainSpec, file)
        except BadInput as error:
            raise FieldError((name,), f"cannot be used: {str(error).replace(folder, name)}") from None
    if unknown := set(BLANK.findall(spec.prompts.plant)) - spec.facts.keys():
        blank = "{{" + min(unknown) + "}}"
        raise FieldError((name,), f"has {blank} in its plant prompt, and no such fact; add it to facts")
    return Chain(spec, texts)
