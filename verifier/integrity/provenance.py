"""Check 8, what ran: the identity, the harness's source and the corpus, each held to the lock."""

import io
from collections.abc import Iterator
from typing import Any

from verifier.faults import Problem, quote
from verifier.integrity.deposit import IDENTITY, OpenDeposit
from verifier.integrity.launches import LAUNCHES
from verifier.integrity.servers import server_problems
from verifier.integrity.trees import unzip
from verifier.values import digest, same, sha256

SOURCE = "data/source.zip"
CORPUS = "data/corpus/"


def check_provenance(deposit: OpenDeposit) -> None:
    bag, findings = deposit.bag, deposit.findings
    findings.add(IDENTITY, _identity_problems(deposit))
    with findings.guard(LAUNCHES):
        findings.add(LAUNCHES, server_problems(deposit))
    for path, source in _source_archives(deposit).items():
        with findings.guard(path):
            if bag.decode(path, _source_digest, bag.read(path)) != source:
                raise Problem(f"its files do not have the source digest {source}")
    for name, frozen in deposit.history.plans[-1]["corpus"].items():
        with findings.guard(CORPUS + name):
            bag.read(CORPUS + name)
            if bag.digests[CORPUS + name] != frozen:
                raise Problem("is not the file that the lock froze")


def _identity_problems(deposit: OpenDeposit) -> Iterator[str]:
    identity, history, protocol = deposit.identity, deposit.history, deposit.protocol
    due = {
        "format": protocol["format"],
        "study": protocol["name"],
        "lock": history.digests[0],
        "rehearsal": history.is_rehearsal,
        "worker": protocol["worker"] and protocol["worker"]["model"],
    }
    for name, value in due.items():
        if not same(identity[name], value):
            yield f"`{name}` is {quote(identity[name])}; the lock gives {quote(value)}"
    if (identity["mode"] == "imported") != (protocol["worker"] is None):
        yield "`mode` must be `imported` exactly when the protocol has no worker"
    pinned = [pin for plan in history.plans for pin in _pins(plan["protocol"])]
    for name, weights in (identity.get("weights") or {}).items():
        if (name, weights) not in pinned:
            yield f"the `weights` of {quote(name)} are not those in the lock"


def _pins(node: Any) -> Iterator[tuple[Any, Any]]:
    """The `model` and `sha256` of every object that has both."""
    if type(node) is dict:
        if "model" in node and "sha256" in node:
            yield node["model"], node["sha256"]
        node = list(node.values())
    if type(node) is list:
        for child in node:
            yield from _pins(child)


def _source_archives(deposit: OpenDeposit) -> dict[str, str]:
    """By path, the digest of each source that ran, and of any other that an amendment names and the bag holds."""
    ran_later = {run["source"] for run in deposit.launches.runs} - {deposit.identity["source"]}
    archives = {SOURCE: deposit.identity["source"]}
    for amendment in deposit.history.amendments:
        path = f"data/source-{amendment['source']}.zip"
        if amendment["source"] in ran_later or path in deposit.bag:
            archives[path] = amendment["source"]
    return archives


def _source_digest(data: bytes) -> str:
    tree = unzip(io.BytesIO(data), len(data))
    return digest({path: sha256(tree.read(path)) for path in tree.sizes})
