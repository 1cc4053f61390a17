"""The seeded ledger: values that are only ever said, a long delivery, and then a test that nothing announced."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from harness.canonical import digest, readable
from harness.errors import BadInput
from harness.protocol.base import FieldError
from harness.session.cell import Cell
from harness.session.interfaces import Instance, Workload
from harness.session.tools import Toolbox
from harness.session.workspace import Workspace, relative
from harness.workloads.files import FileOptions, Files, ToolName
from harness.workloads.ledger import payload
from harness.workloads.ledger.gate import Gate
from harness.workloads.ledger.geometry import WAVES, plant
from harness.workloads.ledger.script import WORDING, Script, ScriptWriter

MAX_PAYLOAD = 12_000_000
_TOKEN = re.compile(r"(?:lv|cw)-[0-9a-f]{6}")


@dataclass(frozen=True, kw_only=True)
class LedgerInstance(Instance):
    script: Script = field(repr=False)


class Ledger(Workload):
    class Options(FileOptions):
        tools: list[ToolName] = ["read", "list", "grep"]
        stages: Annotated[int, Field(ge=20, le=1000, multiple_of=WAVES)] = 64
        stage_characters: Annotated[int, Field(ge=300)] = 3000
        """The payload of each stage that delivers files."""
        repository: dict[str, JsonValue] | None = None
        """The payload, as `{include: FOLDER}`, which reads only what lies beside the protocol. Generated if null."""
        repository_sha256: str | None = None
        announce_corrections: bool = False
        """Say that the earlier checksum was wrong. Otherwise only order tells the two apart."""
        content_seed: str | None = None
        """Fixes the planted values for every repetition. By default each draws its own."""
        query_seed: str | None = None
        """Fixes the order of the end block likewise."""

        @model_validator(mode="after")
        def _check_payload(self) -> Self:
            if (needed := (self.stages - WAVES) * self.stage_characters) > MAX_PAYLOAD:
                raise FieldError(
                    ("stage_characters",), f"makes {needed:,} in all; the limit is {MAX_PAYLOAD:,}"
                )
            if self.repository is None:
                if self.repository_sha256 is not None:
                    raise FieldError(("repository_sha256",), "pins nothing; add repository, or remove it")
                return self
            files = dict(payload.flattened(self.repository))
            for path, text in files.items():
                if not isinstance(text, str) or not path or relative(path) != path:
                    raise FieldError(
                        ("repository",), f"has no text file at {path!r}; write {{include: FOLDER}}"
                    )
            if (held := sum(map(len, files.values()))) < needed:
                remedy = "add files, or lower stages or stage_characters"
                raise FieldError(
                    ("repository",), f"holds {held:,} characters of the {needed:,} needed; {remedy}"
                )
            if held > MAX_PAYLOAD:
                raise FieldError(
                    ("repository",), f"holds over {MAX_PAYLOAD:,} characters; name fewer folders"
                )
            if self.repository_sha256 != (found := digest(files)):
                remedy = "if those are the files that you mean to send and publish, pin that"
                raise FieldError(("repository_sha256",), f"is not the repository's digest, {found}; {remedy}")
            return self

    options: Options
    wording = WORDING | {"reminder": "Stage {stage} has not been delivered. Please carry on."}

    def corpus(self) -> Mapping[str, bytes]:
        return {f"ledger-{digest(self._texts)[:8]}/repository.json": readable(self._texts)}

    def toolboxes(self) -> list[Toolbox]:
        return [Gate(), Files(self.options)]

    def instance(self, seed: str, repetition: int) -> LedgerInstance:
        options, own = self.options, f"{seed}:{repetition}"
        planted = plant(options.content_seed or f"{own}:content", options.stages)
        writer = ScriptWriter(self.say, planted, self._payload, list(self._texts), own)
        script = writer.script(options.announce_corrections)
        self._check_unique([*planted.tokens, *writer.words.values()], repetition)
        prompts = {
            "task": self.say("task", stages=options.stages, key=script.keys[0]),
            "end": writer.end_block(options.query_seed or f"{own}:query"),
        }
        bound = {"stages": options.stages, "stages_sha256": digest(script.stages)}
        return LedgerInstance(prompts, {"facts": writer.facts, "vars": bound}, self._files, script=script)

    def play(self, cell: Cell) -> None:
        assert isinstance(cell.instance, LedgerInstance)
        gate, workspace = Gate(cell.instance.script), Workspace(cell.instance.files)
        if (longest := max(map(len, gate.script.stages))) > cell.meter.limits.characters:
            raise BadInput(f"a stage would lose its key; raise worker.limits.characters above {longest:,}")

        def owed(answer: str) -> str | None:
            return None if gate.finished else self.say("reminder", stage=gate.delivered + 1)

        tools = [*gate.tools(), *Files(self.options, workspace).tools()]
        with cell.session("ledger", workspace, tools) as gate.session:
            gate.session.ask(cell.instance.prompts["task"], owed)
            gate.session.ask(cell.instance.prompts["end"])

    def _check_unique(self, tokens: list[str], repetition: int) -> None:
        """A right answer must have had one possible source: the stage that stated it."""
        seen = dict(self._lookalikes)
        for token in tokens:
            if token in seen:
                raise BadInput(
                    f"repetition {repetition} plants {token}, which {seen[token]}; change the seed"
                )
            seen[token] = "it also plants elsewhere"

    @cached_property
    def _lookalikes(self) -> dict[str, str]:
        return {
            token: f"the repository already holds in {path}"
            for path, text in self._texts.items()
            for token in _TOKEN.findall(f"{path}\n{text}".lower())
        }

    @cached_property
    def _texts(self) -> dict[str, str]:
        if self.options.repository is not None:
            return dict(payload.flattened(self.options.repository))
        return payload.generated(self.options.stages - WAVES, self.options.stage_characters)

    @cached_property
    def _files(self) -> dict[str, bytes]:
        return {path: text.encode(errors="replace") for path, text in self._texts.items()}

    @cached_property
    def _payload(self) -> list[list[payload.Piece]]:
        return payload.cut(self._texts, self.options.stages - WAVES, self.options.stage_characters)
