"""Coding tasks in a real checkout, graded by hidden tests. See docs/reference/tasks.md."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from harness.canonical import Json, canonical, digest
from harness.deposit.event_log import GRADED
from harness.deposit.events import RewardEvent
from harness.draws import in_turn
from harness.errors import BadInput, Refused
from harness.protocol.base import FieldError, Place
from harness.protocol.written import Included, WrittenOptions, as_typed, meaning
from harness.session.cell import Cell
from harness.session.endings import Ended
from harness.session.interfaces import Instance, Workload
from harness.session.sandbox import Sandbox, why_not_isolated
from harness.session.sandbox.lasting import LastingTree, LastingWorkspace
from harness.session.sandbox.trees import scratch_folder
from harness.session.session import Session
from harness.session.tools import Toolbox
from harness.session.workspace import SharedFiles, Workspace
from harness.text import choices
from harness.workloads.files import FileOptions, Files
from harness.workloads.shell import LastingShell, ShellOptions
from harness.workloads.tasks import grading, sources
from harness.workloads.tasks.archives import Archives
from harness.workloads.tasks.setups import SetUp, set_up
from harness.workloads.tasks.task import Step, Task
from harness.workloads.tasks.written import PATHS, WrittenTask, read_task

_FOLDER = "tasks"
_AMEND = 'git add -A -f -- "$@" && git commit -q --amend --no-edit --no-verify --allow-empty'
Name = Annotated[str, Field(pattern=r"^\w[\w.-]{0,79}$")]


class Tasks(Workload):
    class Options(FileOptions, ShellOptions):
        tasks: Annotated[dict[Name, WrittenTask], Field(min_length=1, max_length=2000)]
        sequences: dict[Name, Annotated[list[Name], Field(min_length=1)]] = {}
        """Tasks to run in order in one cell, with the memory carried between them. If given, cells are these."""
        context_files: list[str] = ["AGENTS.md"]
        """Shown to the built-in loop as a session starts, where they exist. An outside agent reads its own."""

        @model_validator(mode="after")
        def _sequences_are_of_tasks(self) -> Self:
            for name, members in self.sequences.items():
                for index, member in enumerate(members):
                    if member not in self.tasks or member in members[:index]:
                        remedy = "name it once" if member in self.tasks else choices(member, self.tasks)
                        raise FieldError(("sequences", name, index), f"is {member}; {remedy}")
            return self

    options: Options
    runs_code = True
    wording = {
        "context_file": "<repository-instructions>\nFrom {path}:\n\n{text}\n</repository-instructions>"
    }

    @classmethod
    def read_options(cls, written: WrittenOptions) -> None:
        def from_the_protocol(value: Any, place: Place) -> Any:
            is_included = isinstance(value, Included)
            return os.path.relpath(value.path, written.folder) if is_included else as_typed(value, place)

        for name in PATHS:
            written.reread(f"tasks.*.{name}", from_the_protocol)
        for name in ("commit", "fix", "instruction", "setup", "test"):
            written.reread(f"tasks.*.{name}", as_typed)
        written.reread("tasks.*", lambda value, place: _with_its_digest(value, place, written))

    @cached_property
    def _archives(self) -> Archives:
        return Archives.of_the_user()

    def restore(self, corpus: Path) -> None:
        self._archives = Archives(corpus / _FOLDER)

    @cached_property
    def _tasks(self) -> dict[str, Task]:
        """Those that some cell plays."""
        used = {name for members in self._units.values() for name in members}
        digests = {name: str(task.sha256) for name, task in self.options.tasks.items() if name in used}
        return {name: Task.model_validate_json(self._archives.read(each)) for name, each in digests.items()}

    @cached_property
    def _units(self) -> dict[str, list[str]]:
        """What a cell can be."""
        return self.options.sequences or {name: [name] for name in self.options.tasks}

    def tasks(self) -> int:
        return len(self._units)

    def corpus(self) -> Mapping[str, bytes]:
        digests = {str(self.options.tasks[name].sha256) for name in self._tasks}
        return _Corpus(self._archives, digests.union(*(task.archives for task in self._tasks.values())))

    def programs(self) -> list[str]:
        return self.scripts()

    def scripts(self) -> list[str]:
        tasks = self._tasks.values()
        setups = [f"the set-up `{task.setup.strip()}`, with the network" for task in tasks if task.setup]
        tests = [f"the tests `{step.test.strip()}`" for task in tasks for step in task.steps]
        return list(dict.fromkeys(setups + tests))

    def remarks(self) -> list[str]:
        unproved = [name for name, task in self._tasks.items() if not all(s.has_solution for s in task.steps)]
        return [
            f"With no solution, nothing shows that these tasks can be passed: {', '.join(unproved)}."
        ] * bool(unproved)

    def toolboxes(self) -> list[Toolbox]:
        return [Files(self.options), LastingShell(self.options)]

    def bound(self) -> Json:
        return self._set_ups

    @cached_property
    def _set_ups(self) -> Json:
        """Each task is set up and validated, once on a machine."""
        sandbox, digests = Sandbox.best(), {}
        by_folder: dict[Path, str] = {}  # Tasks in one repository may share a set-up.
        for name, task in self._tasks.items():
            if task.harbor and not sandbox.isolated:
                raise Refused(f"task {name} needs Harbor's paths, and so a sandbox, but {why_not_isolated()}")
            made = set_up(name, task, self._archives, sandbox)
            digests[name] = by_folder[made.folder] = by_folder.get(made.folder) or made.sha256()
            if not (proof := made.folder / "sound" / digest([task.model_dump(), digests[name]])).exists():
                grading.validate(name, made, self._archives)
                proof.parent.mkdir(exist_ok=True)
                proof.touch()
        return digests

    def instance(self, seed: str, repetition: int) -> Instance:
        unit = in_turn(sorted(self._units), seed, repetition)
        members = self._units[unit]
        steps = {_session(name, step): step for name in members for step in self._tasks[name].steps}
        return Instance(
            prompts={session: step.instruction for session, step in steps.items()},
            gold={"facts": {}, "vars": {name: self.options.tasks[name].sha256 for name in members}},
            files=_workspace_files(self._archives, self._tasks[members[0]].files),
            task=unit,
            labels={"task": unit},
        )

    def play(self, cell: Cell) -> None:
        members = self._units[cell.instance.task]
        for name in members:
            with ExitStack() as stack:
                _Checkout(self, cell, name, self._tasks[name], self._archives, stack).play(
                    weight=1 / len(members)
                )


class _Checkout:
    """One task in one cell: its work tree, a session for each step, and the tests after each."""

    def __init__(
        self, workload: Tasks, cell: Cell, name: str, task: Task, archives: Archives, stack: ExitStack
    ) -> None:
        self._workload, self._cell, self._stack = workload, cell, stack
        self._name, self._task, self._archives = name, task, archives
        self._original = _workspace_files(archives, task.files)
        self._workspace = LastingWorkspace(self._original, self._lay_out, task.workdir)
        self._as_first_seen: dict[str, bytes] | None = None

    def play(self, weight: float) -> None:
        options, cell, workspace = self._workload.options, self._cell, self._workspace
        tools = [*Files(options, workspace).tools(), *LastingShell(options, cell, workspace).tools()]
        for step in self._task.steps:
            workspace.files |= {path: file.data for path, file in self._archives.files(step.adds).items()}
            try:
                with cell.session(_session(self._name, step), workspace, tools) as session:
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
        cell, workspace, stage = self._cell, self._workspace, _session(self._name, step)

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


class _Corpus(Mapping[str, bytes]):
    """Each file is read only when it is asked for."""

    def __init__(self, archives: Archives, digests: set[str]) -> None:
        self._archives, self._digests = archives, {f"{_FOLDER}/{each}": each for each in sorted(digests)}

    def __getitem__(self, path: str) -> bytes:
        return self._archives.read(self._digests[path])

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)


def _session(task: str, step: Step) -> str:
    return f"{task}/{step.name}" if step.name else task


@lru_cache(maxsize=8)
def _workspace_files(archives: Archives, archive: str) -> SharedFiles:
    return SharedFiles({path: file.data for path, file in archives.files(archive).items()})


def _with_its_digest(value: Any, place: Place, options: WrittenOptions) -> Any:
    """Read a task's files into the cache. One that names its digest, as in a replication, may be there already."""
    try:
        written, archives = WrittenTask.model_validate(fields := meaning(value)), Archives.of_the_user()
    except ValidationError:
        return value  # The protocol's own validation explains it.
    if written.sha256 and archives.has(written.sha256):
        return value
    here = options.lines.get(place, ".".join(map(str, place)))
    try:
        repository = options.folder / Path(written.repository or "").expanduser()
        names = {
            key: sources.full_name(repository, fields[key]) for key in ("commit", "fix") if fields.get(key)
        }
        task = read_task(written.model_copy(update=names), options.folder, archives)
    except BadInput as error:
        raise BadInput(f"{here}: task {place[-1]}: {error}") from None
    found = archives.keep(canonical(task.model_dump()))
    if written.sha256 not in (None, found):
        raise BadInput(f"{here}: task {place[-1]} has changed since its sha256 was written; remove that line")
    return {**value, **names, "sha256": found}
