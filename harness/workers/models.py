"""From a model profile to something that replies."""

from harness.errors import BadInput
from harness.protocol.worker import Profile
from harness.session.model import Model
from harness.text import choices
from harness.workers import providers
from harness.workers.providers import Endpoint


def check_provider(provider: str) -> None:
    known = ["reference", *providers.PROVIDERS]
    if provider not in known:
        raise BadInput(
            f"there is no provider {provider}; {choices(provider, known)} "
            "(vLLM, Ollama and llama.cpp are openai/NAME with --base-url)"
        )


def endpoint(profile: Profile, base_url: str | None, key_env: str | None) -> Endpoint | None:
    """Where requests will go. None for a model that runs inside the harness."""
    if profile.provider in providers.PROVIDERS:
        return providers.endpoint(profile.provider, base_url, key_env)
    if base_url or key_env:
        raise BadInput(
            f"the {profile.provider} worker uses no server; name a model too, as in --model openai/NAME"
        )
    return None


def connect(profile: Profile, where: Endpoint | None) -> Model:
    if where is not None:
        return providers.connect(profile, where)
    from harness.workers.reference import Reference

    return Reference(profile)
