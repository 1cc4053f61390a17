"""An embedder's address, its requests, and what it makes of a server's replies."""

import json
from contextlib import closing

import pytest
from openai.types import CreateEmbeddingResponse, EmbeddingCreateParams

from harness.errors import BadInput
from harness.models import connect_embedder
from harness.models.endpoints import embedder_endpoint
from harness.protocol.worker import Profile
from harness.session.messages import Message
from harness.session.model import Fault, Usage
from tests.models.test_sdk_types import fits
from tests.support import servers

KEY = "sk-made-up-for-this-test"


def listing(*vectors, **fields):
    data = [{"object": "embedding", "index": at, "embedding": each} for at, each in enumerate(vectors)]
    usage = {"prompt_tokens": 7, "total_tokens": 7}
    return {"object": "list", "data": data, "model": "small", "usage": usage} | fields


@pytest.fixture
def embed(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def embed(response, texts="ab", settings=None, **fields):
        sent = []

        def answer(path, headers, content):
            sent.append(servers.Request(path, headers, json.loads(content)))
            return servers.raw(200, response) if isinstance(response, dict) else response

        profile = Profile(provider="openai", name="small", **fields)
        with servers.serve(None) as server:
            server.answer = answer
            with closing(connect_embedder(profile, embedder_endpoint(profile, server.url))) as model:
                messages = [Message("user", text) for text in texts]
                return model.complete_with(messages, (), settings or {}), *sent

    return embed


def test_vectors_come_in_the_order_of_the_texts(embed):
    body = listing([1.0, 2.0], [3.0, 4.0], model=f"small {KEY}")
    CreateEmbeddingResponse.model_validate(body)
    body["data"].reverse()
    reply, sent = embed(body, settings={"dimensions": 2}, extra_body={"dimensions": 9, "user": "u"})
    assert (reply.vectors, reply.usage, reply.served) == ([[1, 2], [3, 4]], Usage(input=7), "small [key]")
    assert (sent.path, sent.headers["authorization"]) == ("/v1/embeddings", f"Bearer {KEY}")
    assert (sent.body["input"], sent.body["dimensions"], sent.body["user"]) == (["a", "b"], 2, "u")
    assert fits(sent.body, EmbeddingCreateParams)


def test_a_server_may_leave_out_indices_and_usage(embed):
    reply, _ = embed({"data": [{"embedding": [1]}, {"embedding": [2]}]})
    assert (reply.vectors, reply.usage) == ([[1], [2]], None)


def test_a_large_batch_fits(embed):
    reply, _ = embed(listing(*[[-0.012345678901234567] * 1536] * 256), texts="a" * 256)
    assert len(reply.vectors) == 256


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (listing([1]), "transient"),
        (listing([1], [float("nan")]), "transient"),
        (listing([1], [float("inf")]), "transient"),
        (listing([1], [1, 2]), "transient"),
        (listing([1], "AACAPw=="), "transient"),
        ({"data": [{"index": 1, "embedding": [1]}] * 2}, "transient"),
        (servers.bad_key("openai", KEY), "auth"),
        (servers.rate_limit("openai"), "rate_limit"),
        (servers.overflow("openai"), "overflow"),
    ],
)
def test_faults(embed, response, kind):
    with pytest.raises(Fault) as caught:
        embed(response)
    assert caught.value.kind == kind and KEY not in caught.value.detail


@pytest.mark.parametrize(
    ("provider", "base_url", "url"),
    [
        ("openai", None, "https://api.openai.com/v1/embeddings"),
        ("openai", "http://127.0.0.1:8080/v1/embeddings", "http://127.0.0.1:8080/v1/embeddings"),
        ("ollama", None, "http://127.0.0.1:11434/v1/embeddings"),
        ("ollama", "http://127.0.0.1:1/v1", "http://127.0.0.1:1/v1/embeddings"),
        ("azure", "https://a.test", "https://a.test/openai/v1/embeddings"),
        (
            "azure",
            "https://a.test?api-version=1",
            "https://a.test/openai/deployments/m/embeddings?api-version=1",
        ),
    ],
)
def test_addresses(provider, base_url, url):
    assert embedder_endpoint(Profile(provider=provider, name="m"), base_url).address.url == url


@pytest.mark.parametrize("provider", ["anthropic", "deepseek", "reference"])
def test_a_provider_with_no_embeddings_is_refused(provider):
    with pytest.raises(BadInput, match=f"{provider} serves no embeddings; use one of openai"):
        embedder_endpoint(Profile(provider=provider))
