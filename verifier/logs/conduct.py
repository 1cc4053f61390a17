"""Check 11: a log says most things twice, and the two must agree ("Conduct" in docs/format/deposit.md).

A rule is a function that yields the breaches in a graded attempt's log. `RULES` lists them, each with the act that
a plug-in must declare to be let off it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from verifier.faults import a_few, explain, quote
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.launches import GRADED
from verifier.integrity.provenance import CORPUS
from verifier.integrity.rules import rules_of
from verifier.logs import channels, endings, folds, ingests, rewards, stores, worktree
from verifier.logs.events import Breaches, CellLog
from verifier.logs.table import ImportedTable
from verifier.values import Object

_OF_CHANNELS = ("memory", "surfacing", "ranking", "evidence", "source")


class ConductChecker:
    """Holds each log to the rules, and reports afterwards what they could not settle."""

    def __init__(self, deposit: OpenDeposit) -> None:
        self.findings, protocol = deposit.findings, deposit.protocol
        self.table: ImportedTable | None = None
        if protocol["worker"] is None:
            with self.findings.guard(CORPUS):
                self.table = ImportedTable(deposit.bag.read(CORPUS + protocol["workload"]["file"]), protocol)
        self.excuses_plugins = rules_of(protocol)["plugins"] == "excused"
        self.excused: defaultdict[str, list[str]] = defaultdict(list)  # Breaches in arms that have a plug-in.
        self.set_aside: list[str] = []
        self.leaked: list[str] = []

    def check(self, log: CellLog) -> None:
        attempt = log.attempt
        for act, number, text in breaches(log, [(self.table.check, None)] if self.table else []):
            place = f"{attempt.folder}/events.jsonl: line {number}"
            if self.excuses_plugins and not log.arm.built_in:
                self.excused[log.cell.arm].append(f"{place}: {text}")
            elif act and log.arm.plugins:
                self.findings.problem(place, f"{text}, and the lock lets no plug-in of its arm `{act}`")
            else:
                self.findings.problem(place, text)
        if attempt.state not in GRADED:
            if any(event["type"] == "audit" and event["found"] for event in log.events):
                self.leaked.append(f"{attempt.cell}.{attempt.number}")
            elif endings.was_finished(log):
                self.set_aside.append(f"{attempt.cell}.{attempt.number} as {attempt.state}")

    def report(self) -> None:
        unchecked = self.findings.unchecked
        if self.leaked:
            leak = "the audit found gold within reach, in attempts that were not graded"
            self.findings.note(f"{leak}: {a_few(self.leaked)}")
        if self.set_aside:
            what = "attempts that were set aside although the worker had finished and no call had failed"
            unchecked.append(f"{what}, on the author's word: {a_few(self.set_aside)}")
        for arm, found in self.excused.items():
            self.findings.note(f"arm {arm} breaks rules of conduct, which this lock waives for any plug-in")
            what = f"{len(found)} of its events, such as {found[0]}"
            unchecked.append(f"arm {arm}: only a plug-in could explain {what}")
        if self.table and (unused := sorted(self.table.rows.keys() - self.table.cited)):
            unchecked.append(f"lines of the imported table that are in no cell: {a_few(map(str, unused))}")


def breaches(log: CellLog, more_rules: "Rules" = ()) -> Iterator[tuple[str | None, int, str]]:
    """Each breach of a rule that is not waived, after the act that would have waived it."""
    if log.arm.plugins:
        log = replace(log, events=[_unless_a_plugins_own(event, log) for event in log.events])
    for rule, act in (*(RULES if log.attempt.state in GRADED else RULES[:1]), *more_rules):
        if act is not None and act in log.arm.may:
            continue
        try:
            for number, text in rule(log):
                yield act, number, text
        except Exception as error:
            yield act, 1, explain(error)


def _unless_a_plugins_own(event: Object, log: CellLog) -> Object:
    """A plug-in may tell of its work in the same types of event as a built-in channel, whose rules it need not keep."""
    is_own = event["type"] in _OF_CHANNELS and event.get("channel") in (None, *log.arm.plugins)
    return {"type": "own"} if is_own else event


def ending(log: CellLog) -> Breaches:
    """The only rule for an attempt that was not graded."""
    for text in endings.contradictions(log):
        yield len(log.events), f"ends as {log.events[-1]['state']}, but {text}"


def edits(log: CellLog) -> Breaches:
    """The context is not edited in a plug-in's name."""
    for number, event in log.of("edit"):
        if event.get("channel") in log.arm.plugins:
            yield number, f"{event['channel']} edits the context"


def replies(log: CellLog) -> Breaches:
    """A model speaks only in answer to a request, and every answer is paid for and logged."""
    request: Object | None = None  # The one that awaits its reply.
    reply_due = False
    for number, event in enumerate(log.events, 1):
        kind = event["type"]
        is_reply = kind == "message" and event["origin"] == "model"
        if is_reply and not reply_due:
            yield number, "is a model's message with no `usage`"
        elif reply_due and not is_reply:
            yield number, "stands where a reply is due"
        elif is_reply and request and bool(event.get("aside")) != _is_side(request):
            yield number, "is `aside` though it answers a work request, or the reverse"
        if is_reply:
            request = None
        elif kind == "request":
            request = event
            if _is_side(event) == (event["purpose"] == "work"):
                yield number, "has `ids` though its purpose is work, or the reverse"
        elif kind == "usage" and not (request and request["purpose"] == event["purpose"]):
            yield number, f"is the usage of no request whose purpose is {quote(event['purpose'])}"
        reply_due = kind == "usage"


def _is_side(request: Object) -> bool:
    return request.get("ids") is not None


def results(log: CellLog) -> Breaches:
    """Each call is run before the worker's next turn, and its result is the next event."""
    waiting = 0
    for number, event in enumerate(log.events, 1):
        kind = event["type"]
        if kind == "tool":
            waiting -= 1
            result = log.events[number]
            logged = result.get("origin"), result.get("call_id"), bool(result.get("error"))
            if logged != ("tool", event["call_id"], event["error"]):
                yield number, f"the use of tool {quote(event['name'])} is not followed by its result"
        elif kind == "message":
            if event["origin"] == "tool" and log.events[number - 2]["type"] != "tool":
                yield number, "is the result of no `tool` event"
            elif event["origin"] == "model" and not event.get("aside"):
                if waiting > 0 and log.arm.agent is None:
                    yield number, "follows a reply whose calls were not all run"
                waiting = len(event.get("calls") or ())
        elif kind == "session":
            waiting = 0


def sessions(log: CellLog) -> Breaches:
    """Each session is audited first, and offers all of its arm's tools unless its cell is auxiliary."""
    audited = None
    for number, event in log.of("audit", "session"):
        if event["type"] == "audit":
            audited = event["before"]
        else:
            if audited != event["session"]:
                yield number, f"session {quote(event['session'])} has no audit before it"
            audited = None
            lacking = log.arm.tools.keys() - {schema["name"] for schema in event["tools"]}
            if lacking and log.arm.agent is None and log.auxiliary is None:
                yield number, f"does not offer {quote(min(lacking))}, which its arm has in the lock"


def checks(log: CellLog) -> Breaches:
    """A check repeats what its grader returned, or what its judge replied."""
    unlogged: Counter[tuple[str, str, bool]] = Counter()
    for number, event in log.of("recorded", "check"):
        if event["type"] == "recorded" and event["kind"] == "grader":
            stage = event["request"]["stage"]
            unlogged.update((stage, name, reason is None) for name, reason in event["result"].items())
        elif event["type"] != "check":
            continue
        elif event["by"] != "judge":
            verdict = event["stage"], event["name"], event["passed"]
            unlogged[verdict] -= 1
            if unlogged[verdict] < 0:
                yield number, f"check {quote(event['name'])} is not a verdict that the grader returned"
        elif log.kind == "verdict" and not log.of("request"):
            continue  # A verdict on no answer has no call. `auxiliary.verdict` holds it to its origin.
        elif event["stage"] != "judge":
            reply = log.events[number - 2]
            contrary = r"\W*no\b" if event["passed"] else r"\W*yes\b"
            if reply.get("origin") != "model" or re.match(contrary, reply["content"], re.IGNORECASE):
                yield number, f"check {quote(event['name'])} is not the verdict in a judge's reply before it"
    for (_, name, _), count in unlogged.items():
        if count > 0:
            yield len(log.events), f"the grader's verdict on {quote(name)} has no `check` event"


Rules = Sequence[tuple[Callable[[CellLog], Breaches], str | None]]
RULES: Rules = (
    (ending, "end_cells"),
    (sessions, "withhold_tools"),
    (replies, "add_turns"),
    (results, "add_turns"),
    (checks, "log_checks"),
    (rewards.rewards, "log_checks"),
    (edits, "edit_context"),
    (worktree.files, "write_files"),
    (stores.store, "write_store"),
    *((rule, None) for rule in (*channels.RULES, *folds.RULES, *ingests.RULES)),
)
