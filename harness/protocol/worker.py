"""The worker's part of a protocol: which model, told what, within which limits."""

import re
from typing import Annotated, Literal

from pydantic import Field, JsonValue, field_validator

from harness.protocol.base import FieldError, Spec, Text, added
from harness.protocol.parts import AgentSpec

Probability = Annotated[float, Field(ge=0, le=1)]
Price = Annotated[float, Field(ge=0)]
Positive = Annotated[int, Field(ge=1)]
JUDGE = "judge"
"""The purpose of a side call that grades the worker. It goes to the protocol's `judge`, if there is one."""
MEMORY, EMBEDDER = "memory", "embedder"
"""The purposes of a memory system's own calls, for a reply and for embeddings."""
NOT_THE_WORKERS = (JUDGE, MEMORY, EMBEDDER)
"""Calls with these purposes count against none of a cell's limits."""
DILIGENT = "diligent"
"""The name of the second scripted worker. With any other name, the provider `reference` is the reference worker."""
SHARED_SETTINGS = (
    "context_window",
    "max_output",
    "temperature",
    "top_p",
    "timeout_seconds",
    "retries",
    "habits",
)
"""The settings that belong to a study's design. Another model takes them over unless it has its own."""

_SECRET_HEADER = re.compile(r"auth|key|token|secret|password|credential|cookie|signature", re.IGNORECASE)
_SECRET_VALUE = re.compile(r"(bearer|basic) |\b(sk-|xai-|gsk_|hf_|AIza)[\w-]{12}", re.IGNORECASE)
_ROUTING_HEADER = re.compile(
    r"host|forward|ur[il]|proxy|^content-|encoding|connection|upgrade", re.IGNORECASE
)


class Rates(Spec):
    """US dollars for a million tokens."""

    input: Price
    output: Price
    cached: Price | None = None
    """For input that was read from the cache. By default, the input price."""
    cache_write: Price | None = None
    """For input that was written to the cache. By default, a served model's is 1.25 times the input price."""


class Tier(Rates):
    above: Positive
    """A call with more input tokens than this, cached or not, is priced wholly at these rates."""


class Prices(Rates):
    tiers: list[Tier] = added([])
    """Other rates for long contexts."""

    def rates(self, input_tokens: int) -> Rates:
        reached = [tier for tier in self.tiers if input_tokens > tier.above]
        return max(reached, key=lambda tier: tier.above) if reached else self

    @field_validator("tiers")
    @classmethod
    def _distinct(cls, tiers: list[Tier]) -> list[Tier]:
        if len({tier.above for tier in tiers}) < len(tiers):
            raise FieldError((), "has two tiers with the same `above`; keep one")
        return tiers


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
    """More request fields, such as a seed. They cannot replace those that the harness sets."""
    timeout_seconds: Annotated[float, Field(gt=0)] = 600.0
    """The longest that one try may take."""
    retries: Annotated[int, Field(ge=0, le=20)] = 4
    prices: Prices | None = None
    habits: Habits = Habits()
    wire: str | None = added(None)
    """The API to speak: chat, responses, messages or ollama. By default, the provider's."""
    headers: dict[str, Text] = added({})
    """More request headers. The deposit publishes them, so none may hold a secret."""
    prompt_cache: bool = added(True)
    """Ask the server to cache prompts, on the wire where that must be asked for."""

    @field_validator("headers")
    @classmethod
    def _harmless(cls, headers: dict[str, str]) -> dict[str, str]:
        """No error here shows a value, which may be a key."""
        for name, value in headers.items():
            if _SECRET_HEADER.search(name) or _SECRET_VALUE.search(value):
                remedy = "put a key in an environment variable, and name it with --key-env"
                raise FieldError((name,), f"looks like a secret, and the deposit would publish it; {remedy}")
            if _ROUTING_HEADER.search(name):
                raise FieldError((name,), "could change where or how a request travels; remove it")
            if not (re.fullmatch(r"[A-Za-z0-9_-]+", name) and re.fullmatch(r"[!-~]([ -~]*[!-~])?", value)):
                raise FieldError(
                    (name,), "is no valid header; write its name and value in ASCII, on one line"
                )
        return headers

    def over(self, shared: "Profile") -> "Profile":
        """This model, with the design's settings wherever it has none of its own. Prices never carry over."""
        own = self.model_dump(exclude_unset=True)
        return Profile.model_validate(shared.model_dump(include=set(SHARED_SETTINGS)) | own)

    @property
    def rehearsal(self) -> bool:
        return self.provider == "reference"

    @property
    def scripted(self) -> str:
        """In a rehearsal, which of the two workers this is."""
        return DILIGENT if self.name == DILIGENT else "reference"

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


class Memory(Spec):
    """What every memory system of a study gets alike."""

    results: Annotated[int, Field(ge=1, le=1000)] = 20
    """How many results a search asks for."""
    context_tokens: Positive = 4000
    """The most that a reader is shown of its memory, at four characters a token."""
    model: Profile | None = None
    """Answers a system's requests for a reply. By default, the arm's model does."""
    embedder: Profile | None = None
    """Answers its requests for embeddings."""
