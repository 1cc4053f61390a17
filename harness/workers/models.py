"""From a model profile to something that replies."""

from collections.abc import Callable

from harness.errors import BadInput
from harness.protocol import plugins
from harness.protocol.worker import Profile
from harness.session.model import Model
from harness.text import choices
from harness.workers import providers
from harness.workers.providers import Endpoint

REFERENCE = "harness.workers.reference:Reference"


def check_provider(provider: str) -> None:
    if provider not in providers.PROVIDERS:
        _in_process(provider)


def _in_process(provider: str) -> Callable[[Profile], Model]:
    """The class of a model that runs inside the harness: the reference worker, or a plug-in."""
    name = REFERENCE if provider == "reference" else plugins.target("model", provider)
    if name is None:
        known = ["reference", *providers.PROVIDERS, *plugins.registered("model")]
        raise BadInput(
            f"there is no provider {provider}; {choices(provider, known)} "
            "(vLLM, Ollama and llama.cpp are openai/NAME with --base-url)"
        )
    try:
        model: Callable[[Profile], Model] = plugins.load(name)
    except ValueError as error:
        raise BadInput(str(error)) from None
    if not all(hasattr(model, method) for method in ("complete", "close")):
        raise BadInput(f"{name} is not a model; give the class the methods complete and close")
    return model


def endpoint(profile: Profile, base_url: str | None, key_env: str | None) -> Endpoint | None:
    """Where requests will go. None for a model that runs inside the harness."""
    if profile.provider in providers.PROVIDERS:
        return providers.endpoint(profile.provider, base_url, key_env)
    if base_url or key_env:
        raise BadInput(
            f"the {profile.provider} worker uses no server; name a model too, as in --model openai/NAME"
        )
    return None


def judge_endpoint(profile: Profile | None, base_url: str | None, key_env: str | None) -> Endpoint | None:
    """The same for the judge, which takes nothing from the worker's options."""
    if profile and profile.provider in providers.PROVIDERS:
        return providers.endpoint(profile.provider, base_url, key_env, "--judge-")
    if base_url or key_env:
        raise BadInput("the protocol names no served judge; leave out --judge-base-url and --judge-key-env")
    return None


def connect(profile: Profile, where: Endpoint | None) -> Model:
    return providers.connect(profile, where) if where else _in_process(profile.provider)(profile)
