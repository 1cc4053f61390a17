"""What the lock allows in one arm's event logs."""

from collections import Counter

from verifier.values import Object, same

_WORKLOADS = frozenset({"decisions", "lookup", "questions", "trace", "chain", "scenarios", "ledger", "table"})
_CHANNELS = frozenset(
    {"flat_file", "addresses", "search", "mcp", "orientation", "extension", "touch", "recommend", "recall"}
    | {"relevance", "check_back", "inert", "folding", "compaction", "truncation"}
)


def model_of(protocol: Object, arm: str) -> Object | None:
    """The profile of the model that works in an arm. None in an imported study."""
    model: Object | None = protocol["worker"] and (
        protocol["arms"][arm].get("model") or protocol["worker"]["model"]
    )
    return model


class Arm:
    def __init__(self, plan: Object, name: str) -> None:
        protocol, texts = plan["protocol"], plan["texts"][name]
        arm = protocol["arms"][name]
        self.worker: Object | None = protocol["worker"]
        self.model: Object | None = model_of(protocol, name)
        self.judge: Object | None = protocol.get("judge")
        self.workload: Object = protocol["workload"] | arm["workload"]
        self.channels: dict[str, Object] = {channel["kind"]: channel for channel in arm["channels"]}
        self.wording: dict[str, str] = texts["wording"]
        self.tools: Object = texts["tools"]
        self.agent: Object | None = texts.get("agent")
        self.built_in = self.workload["kind"] in _WORKLOADS and self.channels.keys() <= _CHANNELS
        """Whether the format says how all its parts behave. A plug-in may do what they never would."""
        self.unbound: Counter[str] = Counter()
        """What an outside agent showed the model, though the lock does not hold it."""
        self._offered: set[bytes] = set()

    def is_whole(self, text: str) -> bool:
        """Whether a message is too short to have been cut."""
        return self.worker is not None and len(text) < self.worker["limits"]["characters"]

    def offers(self, schemas: list[Object], line: bytes) -> bool:
        """Whether the schemas are all locked. `line` is their line's digest, which an arm's cells repeat."""
        if line not in self._offered:
            if not all(any(same(schema, tool) for tool in self.tools.values()) for schema in schemas):
                return False
            self._offered.add(line)
        return True
