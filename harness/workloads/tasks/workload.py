"""Coding tasks in a real checkout, graded by hidden tests. See docs/reference/tasks.md."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from harness.canonical import Json, canonical, digest
from harness.draws import in_turn
from harness.errors import BadInput, Refused
from harness.protocol.base import FieldError, Place
from harness.protocol.written import Included, WrittenOptions, as_typed, meaning
from harness.session.cell import Cell
from harness.session.interfaces import Instance, Workload
from harness.session.sandbox import Sandbox, why_not_isolated
from harness.session.tools import Toolbox
from harness.text import choices
from harness.workloads.files import FileOptions, Files
from harness.workloads.shell import LastingShell, ShellOptions
from harness.workloads.tasks import grading, sources
from harness.workloads.tasks.archives import Archives
from harness.workloads.tasks.checkout import Checkout, session_name, workspace_files
from harness.workloads.tasks.setups import set_up
from harness.workloads.tasks.task import Task
from harness.workloads.tasks.written import PATHS, WrittenTask, read_task

_FOLDER = "tasks"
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
        steps = {session_name(name, step): step for name in members for step in self._tasks[name].steps}
        return Instance(
            prompts={session: step.instruction for session, step in steps.items()},
            gold={"facts": {}, "vars": {name: self.options.tasks[name].sha256 for name in members}},
            files=workspace_files(self._archives, self._tasks[members[0]].files),
            task=unit,
            labels={"task": unit},
        )

    def play(self, cell: Cell) -> None:
        members = self._units[cell.instance.task]
        for name in members:
            with ExitStack() as stack:
                checkout = Checkout(self, cell, name, self._tasks[name], self._archives, stack)
                checkout.play(weight=1 / len(members))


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
