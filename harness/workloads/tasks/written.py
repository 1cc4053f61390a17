"""A task as a protocol gives it, and how that is read into a `Task`."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from harness.errors import BadInput
from harness.protocol.base import FieldError, Spec
from harness.text import read_bytes
from harness.workloads.tasks import sources
from harness.workloads.tasks.archives import Archives, File, FileSet
from harness.workloads.tasks.harbor import read_harbor
from harness.workloads.tasks.task import Digest, Reward, Step, Task

PATHS = ("repository", "tests", "solution", "harbor")
SECONDS = 600.0
_TEST_PATHS = [
    "tests/*",
    "test/*",
    "test_*.py",
    "conftest.py",
    "*_test.*",
    "*.test.*",
    "*.spec.*",
    "__tests__/*",
]
_TELLING_BYTES = 40
"""A shorter file, such as an empty `__init__.py`, gives nothing away."""
Words = Annotated[str, Field(pattern=r"\S")]


class WrittenTask(Spec):
    """Its paths are from the protocol's folder."""

    repository: str | None = None
    commit: str | None = None
    """Start from this commit, rather than from the folder as it stands."""
    fix: str | None = None
    """Start from this commit's parent. Its tests are the hidden tests, and the rest of it is the solution."""
    test_paths: list[str] = _TEST_PATHS
    """Which files of a `fix` are tests. A pattern may begin in any folder."""
    history: bool = True
    harbor: str | None = None
    """A task's folder in Harbor's format, which gives all but `setup`."""
    image: Literal["refuse", "ignore"] = "refuse"
    """What to do if a Harbor task needs an image to be built."""
    instruction: Words | None = None
    setup: str = ""
    setup_variables: list[Annotated[str, Field(pattern=r"^\w+$")]] = []
    """Variables of yours that the set-up gets, besides those for proxies, certificates and package indexes."""
    tests: str | None = None
    """A folder that is copied over the work tree once the worker has ended."""
    test: Words | None = None
    seconds: Annotated[float, Field(gt=0, le=86_400)] | None = None
    reward: Reward | None = None
    reward_key: str = "reward"
    solution: str | None = None
    """A folder to copy over the work tree, or a patch."""
    sha256: Digest | None = None
    """Of the task as it was read. The harness fills it in."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        needed, barred = (
            ["repository", "instruction", "test"],
            ["commit", "tests", "solution"] if self.fix else [],
        )
        if self.harbor:
            needed, barred = [], ["repository", "commit", "fix", "tests", "solution", "instruction"]
        for name in needed:
            if getattr(self, name) is None:
                raise FieldError((), f"needs `{name}`, unless it names a `harbor` folder")
        for name in barred:
            if getattr(self, name) is not None:
                raise FieldError(
                    (name,), f"comes from `{'harbor' if self.harbor else 'fix'}`; remove one of them"
                )
        return self


def read_task(written: WrittenTask, folder: Path, archives: Archives) -> Task:
    """`folder` is the protocol's. A `commit` or a `fix` has its full name by now."""
    shared = written.model_dump(include={"setup", "setup_variables", "reward_key"})
    if written.harbor:
        task = read_harbor(folder / written.harbor, archives, ignore_image=written.image == "ignore")
        own = {name: value for name in ("test", "seconds") if (value := getattr(written, name))}
        steps = [step.model_copy(update=own) for step in task.steps]
        return task.model_copy(update=shared | {"steps": steps, "reward": written.reward or "file"})

    assert written.repository and written.instruction and written.test
    repository = folder / Path(written.repository).expanduser()
    commit = sources.full_name(repository, f"{written.fix}^") if written.fix else written.commit
    if commit is None and folder.resolve().is_relative_to(repository.resolve()):
        raise BadInput(f"{repository} holds the protocol, which the worker must not see; name a `commit` too")
    files = sources.from_commit(repository, commit) if commit else sources.from_folder(repository)
    if written.fix:
        tests, solution, removed = _parts_of_a_fix(
            files, sources.from_commit(repository, written.fix), written
        )
    else:
        tests = sources.from_folder(folder / written.tests) if written.tests else {}
        solution, removed = _solution(folder / written.solution) if written.solution else {}, []
        _refuse_copies(files, {**tests, **solution}, repository)
    if commit and written.history:
        sources.keep_history(repository, commit)
    is_patch = bool(written.solution and (folder / written.solution).is_file())
    step = Step(
        instruction=written.instruction,
        tests=archives.keep_files(tests) if tests else None,
        test=written.test,
        seconds=written.seconds or SECONDS,
        solution=archives.keep_files(solution) if solution else None,
        solve='git apply "$SOLUTION/solution.patch"' if is_patch else "",
        solution_removes=removed,
    )
    return Task(
        files=archives.keep_files(files),
        history=commit if written.history else None,
        reward=written.reward or "exit_status",
        steps=[step],
        **shared,
    )


def _parts_of_a_fix(
    before: FileSet, after: FileSet, written: WrittenTask
) -> tuple[FileSet, FileSet, list[str]]:
    """Every test as the commit leaves it, so that no edit of the worker's to one survives. Then its other changes."""

    def is_test(path: str) -> bool:
        return any(fnmatchcase(f"/{path}", f"*/{pattern}") for pattern in written.test_paths)

    tests = {path: file for path, file in after.items() if is_test(path)}
    if all(before.get(path) == file for path, file in tests.items()):
        raise BadInput(
            f"commit {written.fix} changes no test; choose another, or say which are in `test_paths`"
        )
    solution = {path: file for path, file in after.items() if path not in tests and before.get(path) != file}
    return tests, solution, sorted(before.keys() - after.keys())


def _solution(path: Path) -> FileSet:
    return {"solution.patch": File(read_bytes(path))} if path.is_file() else sources.from_folder(path)


def _refuse_copies(files: FileSet, hidden: FileSet, repository: Path) -> None:
    """A hidden file may be as the repository has it, but must not lie in the repository under another name."""
    secrets = {
        file.data: path
        for path, file in hidden.items()
        if len(file.data) >= _TELLING_BYTES and (path not in files or files[path].data != file.data)
    }
    for path, file in files.items():
        if file.data in secrets:
            raise BadInput(
                f"{repository} has {path}, which is the hidden {secrets[file.data]}; "
                "keep tests and solutions outside the repository"
            )
