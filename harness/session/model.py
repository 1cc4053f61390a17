"""The Model interface: one try at one reply."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

from harness.canonical import Json
from harness.session.envelope import Envelope
from harness.session.messages import Message, ToolSchema

Stop = Literal["stop", "tool_calls", "length", "refusal"]
FaultKind = Literal[
    "rate_limit", "transient", "unreachable", "layout", "overflow", "rejected", "auth", "setup", "quota"
]


@dataclass(frozen=True, slots=True)
class Usage:
    """Token counts that never overlap, except that `reasoning` is a part of `output`."""

    input: int = 0
    cached: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0
    estimated: bool = False

    @property
    def tokens(self) -> int:
        return self.input + self.cached + self.cache_write + self.output


@dataclass(frozen=True, slots=True)
class Reply:
    message: Message
    stop: Stop
    usage: Usage | None
    """None when the server did not say. The call is then charged its whole reservation."""
    served: str
    """The model that answered, by the server's account."""
    response: Json = field(default_factory=dict)
    """What identifies this exchange, such as the provider's `id` for it."""
    billed: float | None = None
    """Dollars that the call is known to have cost at least, whatever the profile's prices come to."""
    vectors: Sequence[Sequence[float]] = ()
    """From an embedder, one for each message. They are not logged."""


class Fault(Exception):
    """A try that gave no reply.

    | kind | meaning | what the harness does |
    |---|---|---|
    | rate_limit | too many requests, or overloaded | retries, waits for the server, then stops the run |
    | unreachable | no connection was made | the same |
    | transient | a server error, time-out or garbled body | the same; loses the attempt if only this request fails |
    | layout | the server wants the messages laid out otherwise | sends them again at once |
    | rejected | this request will never be accepted | loses the attempt |
    | overflow | the context is too long | lets channels shed, or ends the cell |
    | auth | a bad key, model name or address | stops the run |
    | setup | the server is not set up for this study | stops the run |
    | quota | credit or quota is spent | stops the run |

    `billable` is False only when the server certainly did no work. `detail` never holds a key.
    """

    def __init__(
        self, kind: FaultKind, detail: str, *, billable: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(detail)
        self.kind, self.detail, self.billable, self.retry_after = kind, detail, billable, retry_after


class Model(Protocol):
    """Sees messages and tool schemas and nothing else. Safe to call from many threads."""

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        """Make exactly one try, or raise `Fault`. The caller meters each try, so it does the retrying."""

    def close(self) -> None: ...


@runtime_checkable
class Steerable(Protocol):
    """A model that can be told what form its reply must take. Any other is asked without the settings."""

    def complete_with(
        self, messages: Sequence[Message], tools: Sequence[ToolSchema], settings: Json
    ) -> Reply:
        """As `complete`. The settings are those of OpenAI's API: `response_format`, `tool_choice`,
        `parallel_tool_calls` and, for an embedder, `dimensions`."""


@runtime_checkable
class Wired(Protocol):
    """A model behind an API, to which an agent that speaks the same wire can write in its own way."""

    wire: str

    def pass_on(self, messages: Sequence[Message], tools: Sequence[ToolSchema], envelope: Envelope) -> Reply:
        """As `complete`. The envelope numbers the messages by their places."""
