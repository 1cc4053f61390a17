"""What ran: the identity, the harness's source and the corpus, each held to the lock."""

import io
from collections.abc import Iterator
from typing import Any

from verifier.faults import Fault, brief
from verifier.integrity.bag import Bag
from verifier.integrity.launches import Launches
from verifier.integrity.lock import History
from verifier.integrity.trees import unzip
from verifier.logs.arms import model_of
from verifier.values import NULL, Object, digest, need, parse_versioned, same, sha256

IDENTITY = "data/identity.json"
SOURCE = "data/source.zip"
CORPUS = "data/corpus/"


def read_identity(bag: Bag) -> Object:
    identity = bag.object(IDENTITY, parse_versioned)
    need(identity, study=str, lock=str, mode=str, rehearsal=bool)
    need(identity, worker=(dict, NULL), source=str, environment=dict)
    if identity["mode"] not in ("study", "smoke", "imported"):
        raise Fault(f"{brief(identity['mode'])} is not a mode")
    return identity


def is_rehearsal(protocol: Object) -> bool:
    models = (model_of(protocol, arm) for arm in protocol["arms"])
    return any(model is not None and model["provider"] == "reference" for model in models)


def check_identity(bag: Bag, identity: Object, history: History) -> None:
    protocol = history.protocol
    due = {
        "format": protocol["format"],
        "study": protocol["name"],
        "lock": history.digests[0],
        "rehearsal": is_rehearsal(protocol),
        "worker": protocol["worker"] and protocol["worker"]["model"],
    }
    for name, value in due.items():
        if not same(identity[name], value):
            bag.findings.problem(
                IDENTITY, f"`{name}` is {brief(identity[name])}; the lock gives {brief(value)}"
            )
    if (identity["mode"] == "imported") != (protocol["worker"] is None):
        bag.findings.problem(IDENTITY, "`mode` must be `imported` exactly when the protocol has no worker")
    pinned = [pin for plan in history.plans for pin in _pins(plan["protocol"])]
    for name, weights in (identity.get("weights") or {}).items():
        if (name, weights) not in pinned:
            bag.findings.problem(IDENTITY, f"the `weights` of {brief(name)} are not those in the lock")


def _pins(node: Any) -> Iterator[tuple[Any, Any]]:
    """The `model` and `sha256` of every object that has both."""
    if type(node) is dict and "model" in node and "sha256" in node:
        yield node["model"], node["sha256"]
    for child in node.values() if type(node) is dict else node if type(node) is list else ():
        yield from _pins(child)


def check_sources(bag: Bag, identity: Object, history: History, launches: Launches) -> None:
    """The deposit must hold each source that ran, and may hold any other that an amendment names."""
    ran = {run["source"] for run in launches.runs} - {identity["source"]}
    archives = {SOURCE: identity["source"]}
    for source in (amendment["source"] for amendment in history.amendments):
        if source in ran or f"data/source-{source}.zip" in bag:
            archives[f"data/source-{source}.zip"] = source
    for path, source in archives.items():
        with bag.findings.guard(path):
            if bag.decode(path, _source_digest, bag.read(path)) != source:
                raise Fault(f"its files do not have the source digest {source}")


def _source_digest(data: bytes) -> str:
    tree = unzip(io.BytesIO(data), len(data))
    return digest({path: sha256(tree.read(path)) for path in tree.sizes})


def check_corpus(bag: Bag, history: History) -> None:
    for name, frozen in history.plans[-1]["corpus"].items():
        with bag.findings.guard(CORPUS + name):
            bag.read(CORPUS + name)
            if bag.digests[CORPUS + name] != frozen:
                raise Fault("is not the file that the lock froze")
