"""What the lock allows in one arm's event logs."""

from collections.abc import Callable

from verifier.faults import Problem, explain
from verifier.integrity.lock import model_of
from verifier.values import Object, parse_object, same

_WORKLOADS = frozenset(
    {
        "decisions",
        "lookup",
        "questions",
        "trace",
        "chain",
        "scenarios",
        "ledger",
        "table",
        "benchmark",
        "tasks",
    }
)
_CHANNELS = frozenset(
    {"flat_file", "addresses", "search", "mcp", "orientation", "extension", "touch", "recommend", "recall"}
    | {"relevance", "check_back", "inert", "folding", "compaction", "truncation", "memory", "full_context"}
    | {"own_files", "agent_memory"}
)
_AGENTS = ("loop", "command", "pi", "codex", "claude-code")
_MEMORY_SYSTEMS = ("sparse", "dense", "hybrid", "mem0", "mcp")

Stores = dict[str, dict[str, Object] | str]
"""By corpus file, its articles or why it cannot be read. Arms that share this read each file only once."""


class LockedArm:
    def __init__(
        self,
        plan: Object,
        name: str,
        texts: Object,
        read_corpus: Callable[[str], bytes],
        stores: Stores | None = None,
    ) -> None:
        protocol = plan["protocol"]
        arm = protocol["arms"][name]
        self.worker: Object | None = protocol["worker"]
        self.model: Object | None = model_of(protocol, name)
        self._judges: Object = (protocol.get("judges") or {}) | {"judge": protocol.get("judge")}
        self._memory: Object = protocol.get("memory") or {}
        self.workload: Object = protocol["workload"] | arm["workload"]
        self.channels: dict[str, Object] = {channel["kind"]: channel for channel in arm["channels"]}
        self.wording: dict[str, str] = texts["wording"]
        self.tools: Object = texts["tools"]
        self.agent: Object | None = texts.get("agent")
        self.built_in = self.workload["kind"] in _WORKLOADS and self.channels.keys() <= _CHANNELS
        """Whether the format says how all its parts behave. A plug-in may do what they never would."""
        agent = (self.worker or {}).get("agent") or {"kind": "loop"}
        self.plugins = [
            *({self.workload["kind"]} - _WORKLOADS),
            *(kind for kind in self.channels if kind not in _CHANNELS),
            *({agent["kind"]} - {*_AGENTS}),
        ]
        self.may: set[str] = {act for kind in self.plugins for act in protocol.get("may", {}).get(kind, ())}
        """The acts that the lock declares for its plug-ins."""
        self._store: str | None = plan.get("stores", {}).get(name)
        self._read_corpus = read_corpus
        self._stores: Stores = {} if stores is None else stores
        self._sound_lines: set[bytes] = set()

    @property
    def articles(self) -> dict[str, Object] | None:
        """Those of the store that its cells start with, by address. None if the lock does not name it."""
        if self._store is None:
            return None
        if self._store not in self._stores:
            try:
                articles = map(parse_object, self._read_corpus(self._store).splitlines())
                self._stores[self._store] = {article["address"]: article for article in articles}
            except Exception as error:
                self._stores[self._store] = explain(error)
        if isinstance(found := self._stores[self._store], str):
            raise Problem(found)
        return found

    def other_model(self, purpose: str, judge: str) -> Object | None:
        """The profile that the protocol names for calls of this purpose. With none, they go to the arm's model."""
        profile: Object | None = None
        if purpose == "judge":
            profile = self._judges[judge]
        elif purpose in ("memory", "embedder"):
            profile = self._memory.get("model" if purpose == "memory" else "embedder")
        return profile

    @property
    def own_memory_system(self) -> str | None:
        """The kind of the arm's memory system, if that does not ship with the harness."""
        if "memory" not in self.channels:
            return None
        kind: str = self.channels["memory"]["system"]["kind"]
        return None if kind in _MEMORY_SYSTEMS else kind

    def is_whole(self, text: str) -> bool:
        """Whether a message is too short to have been cut."""
        return self.worker is not None and len(text) < self.worker["limits"]["characters"]

    def has_tools(self, schemas: list[Object], line: bytes) -> bool:
        """Whether the schemas are all locked. An arm's cells repeat their line, so each is compared once."""
        if line not in self._sound_lines:
            if not all(any(same(schema, tool) for tool in self.tools.values()) for schema in schemas):
                return False
            self._sound_lines.add(line)
        return True
