"""Playing one task in one cell."""

from contextlib import ExitStack
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from harness.canonical import Json
from harness.deposit.event_log import GRADED
from harness.deposit.events import RewardEvent
from harness.session.cell import Cell
from harness.session.endings import Ended
from harness.session.sandbox.lasting import LastingTree, LastingWorkspace
from harness.session.sandbox.trees import scratch_folder
from harness.session.session import Session
from harness.session.workspace import SharedFiles, Workspace
from harness.workloads.files import Files
from harness.workloads.shell import LastingShell
from harness.workloads.tasks import grading
from harness.workloads.tasks.archives import Archives
from harness.workloads.tasks.setups import SetUp, set_up
from harness.workloads.tasks.task import Step, Task

if TYPE_CHECKING:
    from harness.workloads.tasks.workload import Tasks

_AMEND = 'git add -A -f -- "$@" && git commit -q --amend --no-edit --no-verify --allow-empty'


class Checkout:
    """One task in one cell: its work tree, a session for each step, and the tests after each."""

    def __init__(
        self, workload: "Tasks", cell: Cell, name: str, task: Task, archives: Archives, stack: ExitStack
    ) -> None:
        self._workload, self._cell, self._stack = workload, cell, stack
        self._name, self._task, self._archives = name, task, archives
        self._original = workspace_files(archives, task.files)
        self._workspace = LastingWorkspace(self._original, self._lay_out, task.workdir)
        self._as_first_seen: dict[str, bytes] | None = None

    def play(self, weight: float) -> None:
        options, cell, workspace = self._workload.options, self._cell, self._workspace
        tools = [*Files(options, workspace).tools(), *LastingShell(options, cell, workspace).tools()]
        for step in self._task.steps:
            workspace.files |= {path: file.data for path, file in self._archives.files(step.adds).items()}
            try:
                with cell.session(session_name(self._name, step), workspace, tools) as session:
                    if self._as_first_seen is None:
                        self._as_first_seen = dict(workspace.files)
                    self._show_context_files(session)
                    session.ask(step.instruction)
            except Ended as ended:
                if ended.state in GRADED:
                    self._grade(step, weight)
                raise
            self._grade(step, weight)

    def _show_context_files(self, session: Session) -> None:
        for path in () if session.cell.agent.runs_code else self._workload.options.context_files:
            if path in self._workspace.files:
                file = self._archives.files(self._task.files).get(path)
                is_link = file and file.kind == "link" and file.data == self._workspace.files[path]
                source = self._workspace.text(path) if is_link else path
                if source in self._workspace.files:
                    session.notice(
                        self._workload.say(
                            "context_file", path=path, text=self._workspace.text(source).strip()
                        )
                    )

    @cached_property
    def _made(self) -> SetUp:
        return set_up(self._name, self._task, self._archives, self._cell.sandbox)

    def _lay_out(self) -> LastingTree:
        """What the arm added or removed joins the last commit, so that `git status` is clean in every arm."""
        root = grading.copy_tree(self._made.tree, self._stack.enter_context(scratch_folder()) / "workspace")
        tree, start = LastingTree(root, self._original, self._made.surroundings), self._as_first_seen
        if start is not None and (changes := Workspace(start).changes(self._original)):
            tree.write_out(start)
            self._made.git(_AMEND, root, *(f":(literal){path}" for path in changes))
            tree.take_stock()
        return tree

    def _grade(self, step: Step, weight: float) -> None:
        """The files are in the log already. With their kinds, an audit can rebuild the tree and test it again."""
        cell, workspace, stage = self._cell, self._workspace, session_name(self._name, step)

        def inspect() -> Json:
            tree = workspace.tree()
            return {
                "kinds": {p: kind for p, kind in tree.kinds.items() if kind != "file"},
                "whole": tree.is_whole,
            }

        def test() -> Json:
            tree = workspace.tree()
            tree.write_out(workspace.files, state["kinds"])
            return grading.run_tests(self._made, step, self._archives, tree.root)

        try:
            state = cell.recorded("tree", {"stage": stage}, inspect)
            request = {"stage": stage, "key": self._task.reward_key, "weight": weight * step.weight}
            result = cell.recorded("tests", request | {"whole": state["whole"]}, test)
        except OSError as error:
            raise Ended("grader_error", f"the tests of {stage} could not be run: {error}") from None
        if (rewards := result["rewards"]) is None:
            raise Ended("grader_error", f"the tests of {stage} {result['missing']}")
        value = rewards.pop(self._task.reward_key)
        cell.log.record(
            RewardEvent(stage=stage, value=value, share=value * weight * step.weight, others=rewards or None)
        )


def session_name(task: str, step: Step) -> str:
    return f"{task}/{step.name}" if step.name else task


@lru_cache(maxsize=8)
def workspace_files(archives: Archives, archive: str) -> SharedFiles:
    return SharedFiles({path: file.data for path, file in archives.files(archive).items()})
