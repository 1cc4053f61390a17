"""What an Ollama server really serves. Its context is often far shorter than the model's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import httpx

from harness.canonical import Json
from harness.errors import Refused
from harness.models.endpoints import Endpoint, read_key
from harness.models.untrusted import load, obj, objects, text
from harness.models.wires.ollama import Ollama
from harness.protocol.worker import Profile
from harness.session.messages import Message, ToolSchema
from harness.session.model import Fault, Model, Reply, Steerable

OLDEST = (0, 12, 6)
"""Earlier releases cut a long prompt even when told not to."""
_WEIGHTS = re.compile(r"^FROM .*sha256-([0-9a-f]{64})$", re.MULTILINE)
MORE_CONTEXT = (
    "start Ollama with a larger OLLAMA_CONTEXT_LENGTH, or give the model a larger num_ctx in its Modelfile"
)


def served(profile: Profile, endpoint: Endpoint) -> Json:
    """Load the model, and return the `context` that it gets, the SHA-256 of its `weights`, and Ollama's `version`.

    The first two are null for a model that does not run on that server itself.
    """
    address, key = endpoint.address, read_key(endpoint)
    with httpx.Client(
        base_url=address.url.removesuffix(Ollama.route),
        headers={"authorization": f"Bearer {key}"} if key else {},
        timeout=profile.timeout_seconds,
        trust_env=not address.loopback,
    ) as http:
        try:
            version = text(_body(http.get("/api/version")).get("version"))
            _check_version(version, endpoint)
            options = profile.extra_body.get("options", {})
            loading = http.post(
                Ollama.route, json={"model": profile.name, "messages": [], "options": options}
            )
            modelfile = text(_body(http.post("/api/show", json={"model": profile.name})).get("modelfile"))
            running = objects(_body(http.get("/api/ps")).get("models"))
        except httpx.HTTPError as error:
            raise Refused(
                f"there is no Ollama at {address.origin} ({type(error).__name__}); "
                f"start it with `ollama serve`, or give {endpoint.flag}base-url"
            ) from None
    if loading.status_code == 404:
        raise Refused(
            f"Ollama has no model {profile.name}; fetch it with `ollama pull`, or see `ollama list`"
        )
    names = profile.name.lower(), f"{profile.name.lower()}:latest"
    loaded = next((each for each in running if text(each.get("name")).lower() in names), {})
    context, weights = loaded.get("context_length"), _WEIGHTS.search(modelfile)
    return {
        "version": version[:40],
        "context": context if type(context) is int else None,
        "weights": weights and weights[1],
    }


def _body(response: httpx.Response) -> Json:
    return obj(load(response.text))


def _check_version(version: str, endpoint: Endpoint) -> None:
    numbers = tuple(map(int, re.findall(r"\d{1,6}", version)[:3]))
    if not numbers:
        raise Refused(
            f"the server at {endpoint.address.origin} does not answer as Ollama does; "
            f"check {endpoint.flag}base-url, or use openai/NAME for another kind of server"
        )
    if any(numbers) and numbers < OLDEST:  # A build from source is 0.0.0.
        oldest = ".".join(map(str, OLDEST))
        raise Refused(f"Ollama {version[:40]} cuts long prompts without a word; upgrade to {oldest} or later")


@dataclass(frozen=True)
class ShortContext:
    """A model that is served with less context than its profile has. Running out is then no fault of the worker's."""

    model: Model
    profile: Profile
    context: int

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        return self.complete_with(messages, tools, {})

    def complete_with(
        self, messages: Sequence[Message], tools: Sequence[ToolSchema], settings: Json
    ) -> Reply:
        try:
            if settings and isinstance(self.model, Steerable):
                reply = self.model.complete_with(messages, tools, settings)
            else:
                reply = self.model.complete(messages, tools)
        except Fault as fault:
            if fault.kind != "overflow":
                raise
            raise self._too_short(billable=fault.billable) from None
        if reply.stop == "length" and reply.usage and reply.usage.output < self.profile.max_output:
            raise self._too_short(billable=True)
        return reply

    def close(self) -> None:
        self.model.close()

    def _too_short(self, *, billable: bool) -> Fault:
        detail = (
            f"a cell needs more than the {self.context:,} tokens of context that Ollama serves, and the profile's "
            f"context_window is {self.profile.context_window:,}; {MORE_CONTEXT}"
        )
        return Fault("setup", detail, billable=billable)
