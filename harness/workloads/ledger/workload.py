"""The seeded ledger: values that are only ever said, a long delivery, and then a test that nothing announced."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from harness.canonical import digest, readable
from harness.errors import BadInput
from harness.protocol.base import FieldError, added
from harness.protocol.written import WrittenOptions
from harness.session.cell import Cell
from harness.session.interfaces import Instance, Workload
from harness.session.tools import Toolbox
from harness.session.workspace import SharedFiles, Workspace, relative
from harness.text import read_bytes
from harness.workloads.files import FileOptions, Files, ToolName
from harness.workloads.ledger import checkout, payload
from harness.workloads.ledger.checkout import Checkout, Taken
from harness.workloads.ledger.gate import Gate
from harness.workloads.ledger.geometry import WAVES, look_alikes, plant
from harness.workloads.ledger.script import Script, ScriptWriter
from harness.workloads.ledger.wording import PHRASINGS

MAX_PAYLOAD = 12_000_000
MAX_CORPUS_BYTES = 256 * 2**20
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
        checkout: Checkout | None = added(None)
        """The payload, as a repository anywhere on disk. Unlike `repository`, it stays out of the lock."""
        look_alikes: Annotated[int, Field(ge=0, le=1000)] = added(0)
        """How many more ledgers are planted in the same way, and never asked about."""
        phrasing: Literal["terse", "explicit"] = added("terse")
        """Which wording the worker gets. The explicit one names each table, and says that a later value stands."""
        announce_corrections: bool = False
        """Say that the earlier checksum was wrong. Otherwise only order tells the two apart."""
        content_seed: str | None = None
        """Fixes the planted values for every repetition. By default each draws its own."""
        query_seed: str | None = None
        """Fixes the order of the end block likewise."""

        @model_validator(mode="after")
        def _check_choices(self) -> Self:
            if self.look_alikes and self.phrasing == "terse":
                raise FieldError(
                    ("look_alikes",), "needs tables with names; set `phrasing: explicit`, or make it 0"
                )
            if self.checkout is not None and self.repository is not None:
                raise FieldError(("checkout",), "and repository both give the payload; keep one")
            return self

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

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        return PHRASINGS[self.options.phrasing]

    @classmethod
    def read_options(cls, written: WrittenOptions) -> None:
        if isinstance(named := written.option("checkout"), dict):
            checkout.protocol_folders[str(named.get("path"))] = written.folder.absolute()

    def remarks(self) -> list[str]:
        return [self._taken.remark] if self.options.checkout else []

    def corpus(self) -> Mapping[str, bytes]:
        return {self._corpus_file: readable(self._texts)}

    def restore(self, corpus: Path) -> None:
        if self.options.checkout:
            self._texts = json.loads(read_bytes(corpus / self._corpus_file, MAX_CORPUS_BYTES))

    def toolboxes(self) -> list[Toolbox]:
        return [Gate(), Files(self.options)]

    def instance(self, seed: str, repetition: int) -> LedgerInstance:
        options, own = self.options, f"{seed}:{repetition}"
        content = options.content_seed or f"{own}:content"
        planted = plant(content, options.stages)
        tokens = planted.tokens + ([planted.table] if options.phrasing == "explicit" else [])
        others = look_alikes(content, options.stages, options.look_alikes, [*tokens, *self._in_repository])
        writer = ScriptWriter(self.say, planted, self._payload, list(self._texts), own)
        script = writer.script(others, options.announce_corrections)
        self._check_unique([*tokens, *writer.words.values()], repetition)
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
        seen = dict(self._in_repository)
        for token in tokens:
            if token in seen:
                raise BadInput(
                    f"repetition {repetition} plants {token}, which {seen[token]}; change the seed"
                )
            seen[token] = "it also plants elsewhere"

    @cached_property
    def _in_repository(self) -> dict[str, str]:
        return {
            token: f"the repository already holds in {path}"
            for path, text in self._texts.items()
            for token in _TOKEN.findall(f"{path}\n{text}".lower())
        }

    @cached_property
    def _corpus_file(self) -> str:
        """A checkout's is named from the options alone, so that a replay can find it."""
        options = self.options
        named = options.model_dump(include={"checkout", "stages", "stage_characters"})
        return f"ledger-{digest(named if options.checkout else self._texts)[:8]}/repository.json"

    @cached_property
    def _taken(self) -> Taken:
        assert self.options.checkout
        return self.options.checkout.take((self.options.stages - WAVES) * self.options.stage_characters)

    @cached_property
    def _texts(self) -> dict[str, str]:
        """By path, in the order of delivery."""
        if self.options.checkout:
            return self._taken.files
        if self.options.repository is not None:
            return dict(payload.flattened(self.options.repository))
        return payload.generated(self.options.stages - WAVES, self.options.stage_characters)

    @cached_property
    def _files(self) -> SharedFiles:
        return SharedFiles({path: text.encode(errors="replace") for path, text in self._texts.items()})

    @cached_property
    def _payload(self) -> list[list[payload.Piece]]:
        return payload.cut(self._texts, self.options.stages - WAVES, self.options.stage_characters)
