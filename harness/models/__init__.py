"""From a model profile to something that replies: a served model, a plug-in or a scripted worker."""

from collections.abc import Callable

from harness.errors import BadInput
from harness.models.endpoints import Endpoint, check_embedder, read_key
from harness.models.providers import PROVIDERS
from harness.models.wires import wire_named
from harness.protocol import plugins
from harness.protocol.worker import Profile
from harness.session.model import Model
from harness.text import choices

REFERENCE = "harness.rehearsal:Reference"


def is_served(profile: Profile) -> bool:
    """Whether the harness calls it over HTTP. An installed plug-in keeps its name, even if a preset has it."""
    return profile.provider in PROVIDERS and plugins.target("model", profile.provider) is None


def check_profile(profile: Profile) -> None:
    if not is_served(profile):
        _in_process(profile.provider)
    elif profile.wire is not None:
        wire_named(profile.wire)


def connect(profile: Profile, endpoint: Endpoint | None, *, always_join: bool = True) -> Model:
    """A model that is ready to be called. Nothing is sent yet."""
    if endpoint is None:
        return _in_process(profile.provider)(profile)
    from harness.models.client import Client  # A rehearsal need not import an HTTP client.

    return Client(profile, endpoint, read_key(endpoint), always_join)


def connect_embedder(profile: Profile, endpoint: Endpoint | None) -> Model:
    """A model whose replies hold a vector for each message. `endpoint` is from `embedder_endpoint`."""
    check_embedder(profile)
    if endpoint is None:
        raise BadInput(
            f"the embedder is {profile.label}, which is a plug-in; name one that is served over HTTP"
        )
    from harness.models.embedder import Embedder

    return Embedder(profile, endpoint, read_key(endpoint))


def _in_process(provider: str) -> Callable[[Profile], Model]:
    """The class of a model that runs inside the harness: the reference worker, or a plug-in."""
    name = REFERENCE if provider == "reference" else plugins.target("model", provider)
    if name is None:
        known = ["reference", *PROVIDERS, *plugins.registered("model")]
        raise BadInput(
            f"there is no provider {provider}; {choices(provider, known)} "
            "(vLLM, llama.cpp and other compatible servers are openai/NAME with --base-url)"
        )
    try:
        model: Callable[[Profile], Model] = plugins.load(name)
    except ValueError as error:
        raise BadInput(str(error)) from None
    if not all(hasattr(model, method) for method in ("complete", "close")):
        raise BadInput(f"{name} is not a model; give the class the methods complete and close")
    return model
