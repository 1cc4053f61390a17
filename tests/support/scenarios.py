"""The shipped recall study made small, with no embedding model; and the paperwork of a made-up release."""

import json
from contextlib import contextmanager
from functools import cache

import pytest
import yaml

import harness
from harness.canonical import now
from harness.deposit import disk, source
from harness.protocol.document import Document
from harness.protocol.shipped import locate

CONTROL = "automatic-sparse-formation"
PAID = {"provider": "openai", "name": "paid", "prices": {"input": 2, "output": 10}, "retries": 0}


class Letters(harness.Retriever):
    """Stands in for the dense and hybrid retrievers: the share of a query's letter triples that a text has."""

    def index(self, documents):
        def triples(text):
            return {text.lower()[i : i + 3] for i in range(len(text) - 2)}

        held = {name: triples(text) for name, text in documents.items()}
        return lambda query: {
            name: len(each & triples(query)) / (len(query) + 1) for name, each in held.items()
        }


@cache
def _shipped():
    return json.dumps(Document(locate("recall-release")).data)


def protocol(**fields):
    """All twelve arms, on six scenarios: a plain one, a corrected one and another plain one in each split."""
    data = json.loads(_shipped())
    generated = data["workload"]["scenarios"]["generated"]
    generated |= {"per_family": 6, "turns": 16}
    for split in ("development", "holdout"):
        generated[split]["families"] = {"attributes": generated[split]["families"]["attributes"]}
    for name, (channel,) in data["arms"].items():
        if (kind := channel["retriever"]) != "sparse":
            channel["retriever"] = f"{__name__}:Letters"
            data["arms"][name] = {"channels": [channel], "levels": {"retriever": kind}}
    return data | {"name": "recall", "repetitions": 6, "claims": {}, "families": {}, "figures": []} | fields


def write(folder, data):
    (path := folder / "recall.yaml").write_text(yaml.safe_dump(data, sort_keys=False))
    return path


def run(folder, data, **options):
    harness.freeze(path := write(folder, data), replace=True)
    with disk.unsynced():
        return harness.run(path, folder / "deposit", **{"report": False} | options)


def authored(**fields):
    history = [
        {"id": "t1", "date": "2025-01-01", "text": "Anna Berg keeps bees in Tartu."},
        {"id": "t2", "date": "2025-01-02", "text": "Boris Falk keeps goats in Ghent."},
    ]
    labels = {"id": "bees", "family": "attributes", "split": "holdout", "lineage": "a", "query_lineage": "b"}
    asked = {"request": "Where does Anna keep bees?", "fields": ["town"], "history": history}
    return labels | asked | {"atoms": {"town": {"value": "Tartu"}}, "evidence": ["t1"]} | fields


def of(*scenarios, **fields):
    data = protocol(repetitions=len(scenarios), **fields)
    data["workload"]["scenarios"] = {"authored": list(scenarios)}
    return data


@contextmanager
def checkout(dirty=False):
    """Make the harness believe that it is such a checkout, whatever state the real one is in."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(source.environment(), "git", "c0ffee00" * 5)
        patch.setitem(source.environment(), "dirty", dirty)
        yield


def edit(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def approve(path):
    edit(path, reviewer="a test", reviewed_at=now(), findings="A fixture, not a review.", approved=True)


def reviewed_run(folder, data, **options):
    """The whole walk of docs/reference/release.md, up to the last command. Returns the deposit."""
    from harness.cli.release import release

    path, reviews = write(folder, data), folder / "reviews"
    with checkout(), disk.unsynced():
        release(str(path), reviews, forms=True)
        approve(reviews / "independence-review.json")
        harness.freeze(path)
        release(str(path), reviews, forms=True)
        deposit = harness.run(path, folder / "deposit", report=False, **options)
    release(str(deposit.root), reviews, forms=True)
    approve(reviews / "failure-review.json")
    for report in reviews.glob("gate-*.json"):
        edit(report, checks={"a fixture": True, "another": True})
    return deposit
