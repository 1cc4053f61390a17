"""One cell of a protocol, played in memory against the reference worker or a function."""

from types import SimpleNamespace

from harness.analysis.measures import GradedCell
from harness.deposit.event_log import EventLog
from harness.protocol.formats import Rules
from harness.protocol.model import Protocol
from harness.rehearsal import Reference
from harness.runner.attempt import play
from harness.runner.jobs import Job
from harness.runner.study import Study
from harness.session.meter import FreeWallet, Route


def study_of(workload, channels=(), measures=None, **worker):
    fields = {"name": "one", "seed": "one", "repetitions": 1, "arms": {"only": list(channels)}}
    worker = {"limits": {"turns": 400}} | worker
    return Study(Protocol(**fields, workload=workload, measures=measures or {}, worker=worker))


class Played:
    def __init__(self, study, complete=None, repetition=1):
        model = SimpleNamespace(complete=complete or Reference(study.worker.model).complete)
        log, self.instance = EventLog(), study.instance("only", repetition)
        play(
            study,
            Job("only", repetition),
            Route(model, study.worker.model),
            FreeWallet(),
            log,
        )
        self.events, self.end = log.events, log.events[-1]
        protocol = study.protocol
        self.grades = GradedCell(protocol.measures, protocol.rules, self.events, self.instance.gold).grades

    def of(self, type, **fields):
        return [event for event in self.events if event["type"] == type and fields.items() <= event.items()]


def grade(measures, events, gold, **rules):
    """By format 1's rules, unless others are given."""
    return GradedCell(measures, Rules(**rules), events, gold).grades
