"""Check 11 for memory systems: ingests, shares and searches ("Logs" in docs/format/auxiliary-cells.md)."""

import math

from verifier.faults import Problem, quote
from verifier.integrity.auxiliary import AuxiliaryCells
from verifier.logs.events import Breaches, CellLog
from verifier.numbers.auxiliary import GradedIngest
from verifier.numbers.threats.signs import signs_of_ingest
from verifier.values import NULL, NUMBER, Object, nearly_equal, need, same

_MEMORY_PURPOSES = ("memory", "embedder")


class IngestChecker:
    """It must be given the ingests first. It keeps what each cost, for the cells that share it."""

    def __init__(self, auxiliary: AuxiliaryCells, protocol: Object) -> None:
        self._auxiliary = auxiliary
        self._limits: Object = protocol.get("memory") or {}
        self.graded: dict[str, GradedIngest] = {}  # By id.
        self.searched = False

    def breaches(self, log: CellLog) -> Breaches:
        """Those of a graded attempt."""
        if log.kind == "ingest":
            yield from self._ingest(log)
        elif ingest := self._auxiliary.ingest_of.get(log.cell.id):
            yield from self._share(log, ingest)
            yield from self._searches(log)

    def _ingest(self, log: CellLog) -> Breaches:
        number, event = log.only_event("ingest")
        need(event, channel=str, history_sha256=str, documents=int, seconds=NUMBER, state=str)
        calls = [each for each in log.events if each["type"] == "usage"]
        prices = [call["usd"] for call in calls]
        self.graded[log.cell.id] = GradedIngest(
            state=event["state"],
            calls=len(calls),
            truncated=sum(call.get("stop") == "length" for call in calls),
            unknown=sum(call["unknown"] for call in calls),
            tokens=sum(call["tokens"] for call in calls),
            usd=math.fsum(prices) if prices and None not in prices else None,
            seconds=event["seconds"],
            signs=signs_of_ingest(log.events),
        )
        if event["history_sha256"] != log.cell.history_sha256:
            yield number, "takes in a history other than the one that the lock plans"
        if event["documents"] < 0 or event["seconds"] < 0:
            yield number, "its `documents` or `seconds` is negative"

    def _share(self, log: CellLog, lender: str) -> Breaches:
        number, share = log.only_event("share")
        need(share, channel=str, tokens=NUMBER, usd=(*NUMBER, NULL), seconds=NUMBER)
        if lender not in self.graded:
            raise Problem(f"its share cannot be checked, as its ingest {lender} has no sound graded log")
        ingest, cells = self.graded[lender], len(self._auxiliary.sharers[lender])
        copied = {"lender": lender, "state": ingest.state, "cells": cells, "unknown": ingest.unknown > 0}
        divided = {
            "tokens": ingest.tokens / cells,
            "usd": None if ingest.usd is None else ingest.usd / cells,
            "seconds": ingest.seconds / cells,
        }
        for name, due in (copied | divided).items():
            stated = share.get(name)
            if not (same(stated, due) if name in copied else nearly_equal(stated, divided[name])):
                yield number, f"the share's `{name}` is {quote(stated)}, but its ingest gives {quote(due)}"

    def _searches(self, log: CellLog) -> Breaches:
        unshown: dict[int, str] = {}  # By line, the channel of each search whose notice is still to come.
        for number, event in enumerate(log.events, 1):
            if event["type"] == "retrieval":
                self.searched = True
                need(event, channel=str, found=int, shown=int, context_tokens=int, sources=(list, NULL))
                if not 0 <= event["shown"] <= event["found"]:
                    yield number, f"shows {event['shown']} results of the {event['found']} that it found"
                for field, limit in (("shown", "results"), ("context_tokens", "context_tokens")):
                    most = self._limits.get(limit)
                    if most is not None and event[field] > most:
                        yield number, f"its `{field}` is {event[field]}, past `memory.{limit}` of {most}"
                if event["shown"] > 0:
                    unshown[number] = event["channel"]
            elif event["type"] in ("message", "end"):
                for line, channel in unshown.items():
                    if (event.get("origin"), event.get("channel")) != ("notice", channel):
                        yield line, "shows results, but the next message is not a notice of its channel"
                unshown = {}


def misplaced_events(log: CellLog) -> Breaches:
    """Only an ingest takes in a history, and only a cell that has one pays a share of it or searches it."""
    remembers = "memory" in log.arm.channels
    has_ingest = remembers and log.kind == "planned"
    allowed = {"ingest": log.kind == "ingest", "share": has_ingest, "retrieval": has_ingest}
    for number, event in log.of(*allowed, "request"):
        kind = event["type"]
        if not allowed.get(kind, True):
            yield number, f"no `{kind}` event belongs in this cell"
        elif kind == "request" and event["purpose"] in _MEMORY_PURPOSES and not remembers:
            yield number, f"has the purpose {event['purpose']}, but its arm has no `memory` channel"


def embeddings(log: CellLog) -> Breaches:
    """An embedder is sent `side` messages, and its reply is empty."""
    if "embedder" not in [event.get("purpose") for _, event in log.of("request", "usage")]:
        return
    side: set[int] = set()
    for number, event in enumerate(log.events, 1):
        if event["type"] == "message" and event["origin"] == "side":
            side.add(event["id"])
        elif event.get("purpose") != "embedder":
            continue
        elif event["type"] == "request" and not side.issuperset(event.get("ids") or ()):
            yield number, "sends the embedder something other than `side` messages"
        elif event["type"] == "usage" and log.events[number].get("content"):
            yield number + 1, "is an embedder's reply, but is not empty"


RULES = (misplaced_events, embeddings)
