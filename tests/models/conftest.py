from contextlib import ExitStack, closing

import pytest

from harness.models import connect
from harness.models.endpoints import endpoint
from harness.models.providers import PROVIDERS
from harness.protocol.worker import Profile
from harness.session.messages import Message
from harness.session.model import Fault
from tests.support.servers import PROFILES, WIRES, says, serve

HELLO = (Message("user", "Hello"),)


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for provider in PROVIDERS.values():
        for name in filter(None, (provider.key_env, provider.url_env)):
            monkeypatch.delenv(name, raising=False)


@pytest.fixture(params=WIRES)
def wire(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streamed(request):
    return request.param


class Link:
    """A client, and the stand-in that it talks to."""

    def __init__(self, model, server):
        self.model, self.server = model, server

    def reply(self, answer=None, messages=HELLO, tools=()):
        self.server.handler = lambda *_: answer or says("Hi")
        return self.model.complete(messages, tools)

    def fault(self, answer):
        before = len(self.server.requests)
        with pytest.raises(Fault) as caught:
            self.reply(answer)
        assert len(self.server.requests) == before + 1, "one call is one try"
        return caught.value

    @property
    def sent(self):
        return self.server.requests[-1]


@pytest.fixture
def link():
    with ExitStack() as stack:

        def make(provider, **settings):
            server = stack.enter_context(
                serve(None, provider if provider in PROFILES else "openai", probes=False)
            )
            server.format.name = "m"
            profile = Profile(**PROFILES.get(provider, {"provider": provider}), name="m", **settings)
            model = connect(profile, endpoint(profile, server.url))
            return Link(stack.enter_context(closing(model)), server)

        yield make
