"""The worker's part of a protocol: which model, told what, within which limits."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from harness.protocol.base import Spec
from harness.protocol.parts import AgentSpec

Probability = Annotated[float, Field(ge=0, le=1)]
Price = Annotated[float, Field(ge=0)]
Positive = Annotated[int, Field(ge=1)]
JUDGE = "judge"
"""The purpose of a side call that grades the worker. It goes to the protocol's `judge`, if there is one."""


class Prices(Spec):
    """US dollars for a million tokens. Cache prices default to the input price."""

    input: Price
    output: Price
    cached: Price | None = None
    cache_write: Price | None = None


class Habits(Spec):
    """How often the reference worker does each thing. They are the same in every arm."""

    follows_notice: Probability = 0.9
    searches_unasked: Probability = 0.3
    pages_on: Probability = 0.6
    guesses: Probability = 0.5
    slips: Probability = 0.02


class Profile(Spec):
    """A model and its settings. It names no host and no key: only the person who runs a study does."""

    provider: str = "reference"
    name: str = "rehearsal"
    context_window: Positive = 128_000
    max_output: Positive = 4096
    """The cap on one reply, reasoning included."""
    temperature: Annotated[float, Field(ge=0)] | None = None
    top_p: Probability | None = None
    reasoning_effort: str | None = None
    stream: bool = False
    output_cap_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """Which chat-completions field carries the cap, where the client's own choice is wrong."""
    extra_body: dict[str, JsonValue] = {}
    """More request fields, such as a thinking budget. They cannot replace those that the harness sets."""
    timeout_seconds: Annotated[float, Field(gt=0)] = 600.0
    """The longest that one try may take."""
    retries: Annotated[int, Field(ge=0, le=20)] = 4
    prices: Prices | None = None
    habits: Habits = Habits()

    @property
    def rehearsal(self) -> bool:
        return self.provider == "reference"

    @property
    def label(self) -> str:
        return f"{self.provider}/{self.name}"


class Limits(Spec):
    """For one cell. A worker that meets one is graded as it stands."""

    turns: Positive = 40
    tokens: Positive = 2_000_000
    seconds: Annotated[float, Field(gt=0)] = 3600.0
    """Time spent on replies. Failed tries and waits between them are not counted."""
    characters: Annotated[int, Field(ge=1000, le=4_000_000)] = 200_000
    """A longer reply or tool result is cut here, and marked."""


class Worker(Spec):
    model: Profile = Profile()
    agent: AgentSpec = Field(default="loop", validate_default=True)
    """What drives the model: the built-in tool loop, unless another is named."""
    system: str = "You are a software engineer working in a repository. Use the tools to do what is asked."
    limits: Limits = Limits()
