"""From a study's servers to models that its cells can call."""

from harness import models
from harness.canonical import Json
from harness.errors import Refused
from harness.models.endpoints import keep_keys_apart
from harness.protocol.worker import EMBEDDER, JUDGE
from harness.runner.access import Access, Deployment
from harness.runner.sizing import request_sizes
from harness.runner.study import Study
from harness.session.meter import Route

PING_OUTPUT = 16
"""The smallest output cap that every wire accepts."""


class Routes:
    """Building it connects every model, and makes each check that costs nothing."""

    def __init__(self, study: Study, access: Access) -> None:
        self._study, self._patience = study, access.wait
        servers = access.deployments(study.protocol)
        keep_keys_apart(server.endpoint for server in servers if server.endpoint)
        self.record: list[Json] = []
        """What the launch log says of each server."""
        self.every = [(server, self._connect(server)) for server in servers]
        self.by_arm = {arm: route for server, route in self.every for arm in server.arms}
        self.others = {server.role: route for server, route in self.every if server.role}

    def close(self) -> None:
        for _, route in self.every:
            route.model.close()
            if route.ping:
                route.ping.model.close()

    def _connect(self, server: Deployment) -> Route:
        profile, endpoint = server.profile, server.endpoint
        always_join = self._study.protocol.rules.join_messages == "always"
        if endpoint is None:
            return Route(models.connect(profile, None), profile)
        record: Json = {
            "model": profile.label,
            "arms": server.arms,
            "host": endpoint.address.host,
            "loopback": endpoint.address.loopback,
            "wire": endpoint.wire,
        }
        if server.role not in (None, JUDGE):
            record["role"] = server.role
        self.record.append(record)
        if server.role == EMBEDDER:
            ping = Route(models.connect_embedder(profile, endpoint), profile)
            return Route(models.connect_embedder(profile, endpoint), profile, ping, self._patience)
        model = models.connect(profile, endpoint, always_join=always_join)
        if endpoint.wire == "ollama":
            from harness.models import ollama

            record["ollama"] = ollama.served(profile, endpoint)
            if context := record["ollama"]["context"]:
                self._check_fit(server, context, ollama.MORE_CONTEXT)
                model = (
                    ollama.ShortContext(model, profile, context)
                    if context < profile.context_window
                    else model
                )
        brief = profile.model_copy(update={"max_output": PING_OUTPUT})
        return Route(model, profile, Route(models.connect(brief, endpoint), brief), self._patience)

    def _check_fit(self, server: Deployment, context: int, remedy: str) -> None:
        """If the server has the profile's whole window, a conversation that outgrows it is the study's own affair."""
        whole_window = context >= server.profile.context_window
        for arm in server.arms:
            sizes = request_sizes(self._study, arm)
            needed = max(sizes[:1] if whole_window else sizes, default=0)
            if needed > context:
                raise Refused(
                    f"this study would not fit: arm {arm} makes a request of about {needed:,} tokens, and "
                    f"{server.profile.label} is served with {context:,}; {remedy}"
                )
