"""Playing an auxiliary cell: an ingest, a judge's trial, or a verdict. See docs/format/auxiliary-cells.md."""

from harness.deposit.event_log import GRADED
from harness.deposit.events import CheckEvent
from harness.runner.jobs import Job
from harness.runner.study import Study
from harness.session.cell import Cell
from harness.session.endings import Ended, Halt
from harness.session.judge import NoVerdict, verdict
from harness.session.session import Session
from harness.session.workspace import Workspace


def play_auxiliary(study: Study, job: Job, cell: Cell) -> None:
    """The cell has no channels and no system message. It has no worker either, so no failure of it is graded."""
    assert job.kind is not None
    try:
        with cell.session(job.kind, Workspace({})) as session:
            {"ingest": _ingest, "trial": _try_judge, "verdict": _judge}[job.kind](study, job, session)
    except Ended as ended:
        if ended.state not in GRADED:
            raise
        raise Ended("tool_error" if job.kind == "ingest" else "grader_error", str(ended)) from None


def _ingest(study: Study, job: Job, session: Session) -> None:
    study.system_channel(job.arm).ingest(session)


def _judge(study: Study, job: Job, session: Session) -> None:
    prompt = study.workloads[job.arm].judge_prompt(study.instance(job.arm, job.repetition), job.answer)
    passed = bool(job.answer.strip()) and verdict(session, prompt)
    session.record(CheckEvent(stage="answer", name="answer", by="judge", passed=passed))


def _try_judge(study: Study, job: Job, session: Session) -> None:
    """On the first questions in launch order. Errors are reported, but a judge that cannot be read stops the run."""
    workload, protocol = study.workloads[job.arm], study.protocol
    tried, unreadable = 0, list[str]()
    for repetition in range(1, min(protocol.judge_trial, protocol.repetitions_of(job.arm)) + 1):
        instance = study.instance(job.arm, repetition)
        for kind, answer in workload.trial_answers(instance).items():
            tried += 1
            try:
                passed = verdict(session, workload.judge_prompt(instance, answer))
                session.record(CheckEvent(stage="trial", name=kind, by="judge", passed=passed))
            except NoVerdict as failure:
                unreadable.append(failure.detail)
                session.record(CheckEvent(stage="judge", name="unreadable", by="judge", passed=False))
    if 2 * len(unreadable) > tried:
        raise Halt(
            f"in {len(unreadable)} of {tried} trials {unreadable[-1]}. Name a judge that can say just yes or no, "
            "or raise its max_output"
        )
