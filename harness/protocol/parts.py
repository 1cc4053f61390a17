"""The interchangeable parts that a protocol names by `kind`, and how each is found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, RootModel, ValidationInfo

from harness.canonical import Json
from harness.protocol import plugins
from harness.protocol.acts import Act
from harness.protocol.base import FieldError, Spec
from harness.protocol.written import WrittenOptions
from harness.text import choices

Group = Literal["workload", "channel", "retriever", "scorer", "agent", "system"]

BUILT_IN: dict[Group, dict[str, str]] = {
    "workload": {
        "decisions": "harness.workloads.decisions.workload:Decisions",
        "ledger": "harness.workloads.ledger.workload:Ledger",
        "trace": "harness.workloads.trace:Trace",
        "questions": "harness.workloads.questions.workload:Questions",
        "chain": "harness.workloads.chain.workload:Chains",
        "scenarios": "harness.workloads.scenarios.workload:Scenarios",
        "lookup": "harness.workloads.decisions.workload:Lookup",
        "benchmark": "harness.workloads.benchmark.workload:Benchmark",
        "tasks": "harness.workloads.tasks.workload:Tasks",
    },
    "channel": {
        "flat_file": "harness.memory.flat:FlatFile",
        "addresses": "harness.memory.addresses:Addresses",
        "search": "harness.memory.search:Search",
        "orientation": "harness.memory.orientation:Orientation",
        "touch": "harness.memory.touch:Touch",
        "extension": "harness.memory.extension:Extension",
        "agent_memory": "harness.memory.agent_memory:AgentMemory",
        "mcp": "harness.memory.mcp:Mcp",
        "folding": "harness.memory.shedding.folding:Folding",
        "compaction": "harness.memory.shedding.compaction:Compaction",
        "truncation": "harness.memory.shedding.truncation:Truncation",
        "check_back": "harness.memory.check_back:CheckBack",
        "inert": "harness.memory.inert:Inert",
        "recall": "harness.memory.recall:Recall",
        "recommend": "harness.memory.recommend:Recommend",
        "relevance": "harness.memory.relevance.hint:Relevance",
        "memory": "harness.memory.systems.channel:SystemChannel",
        "full_context": "harness.memory.full_context:FullContext",
        "own_files": "harness.memory.own_files:OwnFiles",
    },
    "retriever": {
        "sparse": "harness.memory.retrieval.sparse:Sparse",
        "dense": "harness.memory.retrieval.dense:Dense",
        "hybrid": "harness.memory.retrieval.hybrid:Hybrid",
    },
    "system": {
        "sparse": "harness.memory.systems.retrievers:SparseSystem",
        "dense": "harness.memory.systems.retrievers:DenseSystem",
        "hybrid": "harness.memory.systems.retrievers:HybridSystem",
        "mem0": "harness.memory.systems.mem0:Mem0",
        "mcp": "harness.memory.systems.mcp:McpSystem",
    },
    "scorer": {
        "logprobs": "harness.models.scorers:LogProbs",
        "decisions": "harness.models.scorers:DecisionsApi",
        "command": "harness.memory.relevance.local:CommandScorer",
        "embedding": "harness.memory.relevance.embedding:EmbeddingScorer",
        "lexical": "harness.memory.relevance.local:Lexical",
    },
    "agent": {
        "loop": "harness.agents.loop:Loop",
        "command": "harness.agents.outside.agent:CommandAgent",
        "pi": "harness.agents.outside.pi:Pi",
        "codex": "harness.agents.outside.codex:Codex",
        "claude-code": "harness.agents.outside.claude_code:ClaudeCode",
    },
}


@dataclass(frozen=True)
class Parsing:
    """The context in which a protocol is validated."""

    stored: bool = False
    """Take each part's options as they stand, and so import no part's code."""
    defaults: Mapping[str, Json] = field(default_factory=dict)
    """A format's defaults, for a protocol as its author wrote it. One out of a lock has them already."""

    @staticmethod
    def of(info: ValidationInfo) -> "Parsing":
        return info.context or Parsing()


class UnknownKind(FieldError):
    pass


class Part:
    """Something that a protocol configures. Building one has no side effects."""

    class Options(Spec):
        """A part declares its options as the fields of this class."""

    wording: ClassVar[Mapping[str, str]] = {}
    """Every template that the part can show a model. It is a treatment, so the lock binds it."""

    may: ClassVar[Sequence[Act] | None] = None
    """For a plug-in: what it does that no built-in part would. The lock binds it, and the report names it."""

    def __init__(self, options: Any, kind: str = "") -> None:
        self.options, self.kind = options, kind

    @classmethod
    def read_options(cls, written: WrittenOptions) -> None:
        """For a built-in workload: read in its own way the options that are more than YAML, before any is checked."""

    def programs(self) -> list[str]:
        """The outside programs that it would run, for `harness plan` to list without running them."""
        return [program for part in self._inner() for program in part.programs()]

    def hosts(self) -> list[str]:
        """The other machines that it will call in this run. They may charge, so the run needs a cap."""
        return [host for part in self._inner() for host in part.hosts()]

    def prepare(self) -> None:
        """A run is about to begin. Raise `Refused` now, before anything is spent, if something is missing."""
        for part in self._inner():
            part.prepare()

    def weights(self) -> dict[str, str]:
        """The SHA-256 of each model that it loads itself, by name, for the deposit's identity."""
        return {name: digest for part in self._inner() for name, digest in part.weights().items()}

    def _inner(self) -> list["Part"]:
        """The parts that its options name. Such an option is called after its group."""
        named = {group: getattr(self.options, group, None) for group in BUILT_IN}
        return [
            build(group, each) for group, each in named.items() if isinstance(each, dict) and "kind" in each
        ]

    def say(self, key: str, /, **fields: object) -> str:
        return self.wording[key].format_map(fields)


class _Unloaded(Part):
    """Stands for a plug-in that must not be imported."""

    Options = RootModel[Json]
    makes_calls = True

    def toolboxes(self) -> list[Part]:
        return []


_INTERFACES: dict[Group, str] = {
    "workload": "harness.session.interfaces:Workload",
    "channel": "harness.session.interfaces:Channel",
    "retriever": "harness.memory.retrieval.retriever:Retriever",
    "scorer": "harness.session.scorer:Scorer",
    "agent": "harness.session.interfaces:Agent",
    "system": "harness.memory.systems.system:MemorySystem",
}


def find(group: Group, kind: str) -> type[Part]:
    """A built-in part or a plug-in. Both are found by name, and are used alike."""
    name = BUILT_IN[group].get(kind) or plugins.target(group, kind)
    if name is None:
        remedy = choices(kind, [*BUILT_IN[group], *plugins.registered(group)])
        raise UnknownKind(("kind",), f"is {kind}, which is no {group}; {remedy}")
    reading = plugins.READING.get()
    if kind not in BUILT_IN[group] and (reading.inert or group in reading.unused):
        return _Unloaded
    return _load(group, name)


@cache
def _load(group: Group, name: str) -> type[Part]:
    try:
        part = plugins.load(name)
    except ValueError as error:
        raise FieldError(("kind",), f"names a {group} that could not be loaded: {error}") from None
    interface = resolve_name(_INTERFACES[group])
    if not (isinstance(part, type) and issubclass(part, interface)):
        raise FieldError(("kind",), f"is {name}; make it a subclass of harness.{interface.__name__}")
    return part


def options_of(group: Group, component: Json, parsing: Parsing | None = None) -> Spec:
    fields = {key: value for key, value in component.items() if key != "kind"}
    return find(group, component["kind"]).Options.model_validate(fields, context=parsing)


def build(group: Group, component: Json) -> Any:
    return find(group, component["kind"])(options_of(group, component), component["kind"])


def settle(group: Group, value: Any, info: ValidationInfo) -> Json:
    """A component with its options checked and its defaults filled in. A bare word is a kind."""
    component = {"kind": value} if isinstance(value, str) else value
    if not isinstance(component, dict) or not isinstance(component.get("kind"), str):
        raise ValueError(f"name a {group}, as in {{kind: {next(iter(BUILT_IN[group]))}}}")
    kind, parsing = component["kind"], Parsing.of(info)
    if parsing.stored:
        return component
    options = options_of(group, parsing.defaults.get(f"{group}.{kind}", {}) | component, parsing)
    return {"kind": kind, **options.model_dump(mode="json")}


WorkloadSpec = Annotated[Json, BeforeValidator(partial(settle, "workload"))]
RetrieverSpec = Annotated[Json, BeforeValidator(partial(settle, "retriever"))]
ScorerSpec = Annotated[Json, BeforeValidator(partial(settle, "scorer"))]
AgentSpec = Annotated[Json, BeforeValidator(partial(settle, "agent"))]
SystemSpec = Annotated[Json, BeforeValidator(partial(settle, "system"))]
