"""Check 8, where each model was served. It is the word of the author's machine, but it must agree with itself."""

import ipaddress
from collections import defaultdict
from collections.abc import Iterator

from verifier.faults import quote
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.lock import model_of
from verifier.values import Object, need


def server_problems(deposit: OpenDeposit) -> Iterator[str]:
    for run in deposit.launches.runs:
        for server in run.get("servers") or ():
            need(server, model=str, host=str, loopback=bool)
            if server["loopback"] != _is_loopback(server["host"]):
                yield f"`servers` has the host {quote(server['host'])}, and `loopback` says otherwise"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def where_served(deposit: OpenDeposit) -> list[Object]:
    """Each real model with each of its hosts. `host` and `loopback` are null for a worker that no run places."""
    places = {
        (server["model"], server["host"], server["loopback"]): None
        for run in deposit.launches.runs
        for server in run.get("servers") or ()
    }
    placed = {model for model, _, _ in places}
    for arm in deposit.protocol["arms"]:
        model = model_of(deposit.protocol, arm)
        if model and model["provider"] != "reference":
            label = f"{model['provider']}/{model['name']}"
            places |= {} if label in placed else {(label, None, None): None}
    return [dict(zip(("model", "host", "loopback"), place, strict=True)) for place in places]


def in_words(servers: list[Object]) -> str:
    by_place: defaultdict[str, list[str]] = defaultdict(list)
    for server in servers:
        if server["host"] is None:
            place = "at a place that it does not record"
        elif server["loopback"]:
            place = "on loopback, in some program on the author's own machine"
        else:
            place = f"at {server['host']}"
        by_place[place].append(server["model"])
    return "; ".join(f"{' and '.join(models)} ran {place}" for place, models in by_place.items())
