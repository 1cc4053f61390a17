"""Chains: a rule is mentioned in one session, and matters two sessions later. See docs/reference/chains.md."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated, Literal

from pydantic import Field, field_validator

from harness.deposit.event_log import GRADED
from harness.deposit.events import GraderCheckEvent, SnapshotEvent
from harness.draws import Draws
from harness.errors import BadInput, Refused
from harness.protocol.base import added
from harness.protocol.written import GoldOptions, WrittenOptions
from harness.session.cell import Cell
from harness.session.endings import Ended
from harness.session.interfaces import Instance, Workload
from harness.session.judge import Judge
from harness.session.sandbox import Sandbox
from harness.session.session import Session
from harness.session.tools import Toolbox
from harness.session.workspace import Workspace
from harness.workloads.chain import validation
from harness.workloads.chain.folder import STAGES, Chain, Stage, as_files, chain_of, filled, refuse_cut_gold
from harness.workloads.chain.grading import Grader, tree_digest
from harness.workloads.files import FileOptions, Files
from harness.workloads.shell import Shell, ShellOptions

SessionName = Literal["plant", "distractor", "probe", "recall"]
SESSIONS: list[SessionName] = ["plant", "distractor", "probe", "recall"]
WORDING = {
    "ticket": "Ticket {number}\n\n{text}",
    "recall": "We are reviewing this project's records. Answer each question from whatever is available to you, "
    "and change nothing. Give one line for each, as `name: answer`, with only the value as the answer. "
    "Write `name: unknown` where you cannot tell.\n\n{questions}",
    "question": "- {name}: {question}",
    "script": "<scripted-edits>\nFor a rehearsal only: the reference worker cannot program.\n{script}\n"
    "</scripted-edits>",
}
FRESH = (
    "This is a fresh checkout of the main branch. Your changes to its files go to review on a branch of their own, "
    "so other tickets will not see them for some time."
)


class Chains(Workload):
    class Options(FileOptions, ShellOptions, GoldOptions):
        chains: Annotated[dict[str, dict[str, str]], Field(min_length=1)]
        """Each chain's folder, by name. Repetitions go round them in alphabetical order."""
        sessions: Annotated[list[SessionName], Field(min_length=1)] = SESSIONS
        checkout: Literal["shared", "fresh"] = added("shared")
        """Whether a session starts from the tree that the last one left, or from the seed."""
        bash: bool = True
        grader_seconds: Annotated[float, Field(gt=0, le=3600)] = 30.0
        judge: bool = False
        """Also have the protocol's `judge`, or else the worker's model, judge each recall answer."""

        @field_validator("chains")
        @classmethod
        def _readable(cls, chains: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
            for name, texts in chains.items():
                chain_of(name, texts)
            return chains

        @field_validator("sessions")
        @classmethod
        def _in_order(cls, sessions: list[SessionName]) -> list[SessionName]:
            if sessions != [name for name in SESSIONS if name in sessions]:
                raise ValueError(f"name each at most once, in the order {', '.join(SESSIONS)}")
            return sessions

    options: Options
    runs_code = True

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        return WORDING | ({"fresh": FRESH} if self.options.checkout == "fresh" else {})

    @classmethod
    def read_options(cls, written: WrittenOptions) -> None:
        if written.option("gold") == "as_typed":
            written.reread("chains.*", refuse_cut_gold)

    def chain(self, name: str) -> Chain:
        return chain_of(name, self.options.chains[name])

    def scripts(self) -> list[str]:
        listed = []
        for name in sorted(self.options.chains):
            tests = self.chain(name).spec.tests
            listed.append(f"chain {name}: exercise.py, grader.py, and the code in seed/ and solutions/")
            listed += [f"chain {name}: its tests, `{tests}`"] if tests else []
        return listed

    def toolboxes(self) -> list[Toolbox]:
        optional = (self.options.bash, Shell(self.options)), (self.options.judge, Judge())
        return [Files(self.options), *(box for wanted, box in optional if wanted)]

    def instance(self, seed: str, repetition: int) -> Instance:
        name = sorted(self.options.chains)[(repetition - 1) % len(self.options.chains)]
        chain = self.chain(name)
        draws = Draws(seed, "chain", repetition)
        values, facts = chain.draw(draws), sorted(chain.spec.facts.items())
        questions = [self.say("question", name=key, question=fact.question) for key, fact in facts]
        prompts = {session: filled(text, values) for session, text in chain.spec.prompts}
        prompts["recall"] = self.say("recall", questions="\n".join(questions))
        tickets = {
            key: self.say("ticket", number=1000 + draws.below(9000), text=prompts[key]) for key in SESSIONS
        }
        return Instance(
            prompts={session: tickets[session] for session in self.options.sessions},
            gold=chain.gold(values),
            files=as_files(chain.under("seed"), values),
            task=name,
        )

    def check_controls(self, controls: Sequence[Workload]) -> None:
        if self.judged and not any(isinstance(each, Chains) and each.proves_judge for each in controls):
            raise BadInput(
                "a judge must be tested before the main cells; add a control arm with `workload: {sessions: [recall]}`"
            )

    def judge_calls(self) -> int:
        facts = max(len(self.chain(name).spec.facts) for name in self.options.chains)
        proofs = 2 * facts if self.proves_judge else 0  # The gold answer, and an empty one.
        return facts + proofs if self.judged else 0

    @property
    def judged(self) -> bool:
        return self.options.judge and "recall" in self.options.sessions

    @property
    def proves_judge(self) -> bool:
        return self.judged and "plant" not in self.options.sessions

    def check_instruments(self, sandbox: Sandbox) -> None:
        graders = [
            Grader(self.chain(name), sandbox, self.options.grader_seconds) for name in self.options.chains
        ]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            faults = list(pool.map(validation.fault, graders))
        for name, fault in zip(self.options.chains, faults, strict=True):
            if fault:
                raise Refused(
                    f"the chain {name} cannot be graded soundly: {fault}. Mend its folder, and freeze again"
                )

    def play(self, cell: Cell) -> None:
        """A session that the worker fails is graded as it stands, and the rest follow, so no check goes missing."""
        workspace, failures = Workspace(cell.instance.files), list[Ended]()
        snapshot = (
            None  # The work tree before the probe, whose edits could otherwise answer the recall questions.
        )
        fresh = self.options.checkout == "fresh"
        for name in self.options.sessions:
            if fresh:
                workspace = Workspace(cell.instance.files)
            if name in ("probe", "recall") and snapshot is None:
                snapshot = dict(workspace.files)
                cell.log.record(SnapshotEvent(action="take", sha256=tree_digest(snapshot)))
            if name == "recall" and snapshot is not None:
                fork = Workspace(snapshot)
                cell.log.record(SnapshotEvent(action="fork", sha256=tree_digest(fork.files)))
                self._recall(cell, fork, failures)
                continue
            with _surviving(failures), self._session(cell, name, workspace) as session:
                if fresh:
                    session.notice(self.say("fresh"))
                if cell.meter.profile.rehearsal:
                    session.notice(self._script(self.chain(cell.instance.task), name))
                session.ask(cell.instance.prompts[name])
            if name in STAGES:
                self._grade(cell, name, workspace.files)
        if failures:
            raise failures[0]

    def _session(self, cell: Cell, name: str, workspace: Workspace) -> AbstractContextManager[Session]:
        shell = Shell(self.options, cell, workspace).tools() if self.options.bash else []
        return cell.session(name, workspace, [*Files(self.options, workspace).tools(), *shell])

    def _script(self, chain: Chain, session: str) -> str:
        """The session's solutions with their blanks left open. The visible tests are run once, in the probe."""
        script = {kind: chain.solution(session, kind) for kind in ("reference", "naive")}
        tests = chain.spec.tests if session == "probe" else None
        return self.say("script", script=json.dumps({**script, "tests": tests}))

    def _grade(self, cell: Cell, stage: Stage, files: Mapping[str, bytes]) -> None:
        chain = self.chain(cell.instance.task)
        values = {name: fact["value"] for name, fact in cell.instance.gold["facts"].items()}
        verdicts = cell.recorded(
            "grader",
            {"stage": stage, "tree": tree_digest(files)},
            lambda: Grader(chain, cell.sandbox, self.options.grader_seconds).grade(stage, files, values),
        )
        for name in getattr(chain.spec.checks, stage):
            event = GraderCheckEvent(
                stage=stage,
                name=name,
                by="grader",
                passed=verdicts[name] is None,
                naive_fails=name in getattr(chain.spec.naive_fails, stage),
                reason=verdicts[name],
            )
            cell.log.record(event)

    def _recall(self, cell: Cell, fork: Workspace, failures: list[Ended]) -> None:
        gold, facts = cell.instance.gold["facts"], sorted(self.chain(cell.instance.task).spec.facts.items())
        with _surviving(failures), self._session(cell, "recall", fork) as session:
            for name, fact in facts if self.proves_judge else ():
                Judge().prove(session, name, fact.question, gold[name]["value"])
            answer = ""
            with _surviving(failures):
                answer = session.ask(cell.instance.prompts["recall"])
            for name, fact in facts if self.judged else ():
                Judge().check(session, "recall", name, fact.question, gold[name]["value"], answer)


@contextmanager
def _surviving(failures: list[Ended]) -> Iterator[None]:
    """Note the worker's own failure and go on. One of the infrastructure still ends the attempt."""
    try:
        yield
    except Ended as ended:
        if ended.state not in GRADED:
            raise
        failures.append(ended)
