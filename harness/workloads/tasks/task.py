"""A task once it has been read. Sets of files are named by their digests."""

from typing import Annotated, Literal

from pydantic import Field

from harness.protocol.base import Spec
from harness.session.workspace import ROOT

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Reward = Literal["exit_status", "file"]


class Step(Spec):
    """One session of the worker's, and its tests."""

    name: str = ""
    instruction: str
    adds: Digest | None = None
    """Put in the work tree as the step begins."""
    tests: Digest | None = None
    test: str
    seconds: float
    solution: Digest | None = None
    solve: str = ""
    """A command that applies the solution. With none, its files are put in the work tree."""
    solution_removes: list[str] = []
    environment: dict[str, str] = {}
    """For the tests and the solution."""
    weight: float = 1.0

    @property
    def has_solution(self) -> bool:
        return bool(self.solution or self.solution_removes)


class Task(Spec):
    files: Digest
    history: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")] | None = None
    """The commit whose history the worker has. With none, its repository has one commit."""
    setup: str = ""
    setup_variables: list[str] = []
    environment: dict[str, str] = {}
    workdir: str = ROOT
    harbor: bool = False
    """Whether tests and solutions go where Harbor puts them, rather than into the work tree."""
    reward: Reward = "exit_status"
    reward_key: str = "reward"
    steps: list[Step]

    @property
    def archives(self) -> set[str]:
        of_steps = (digest for step in self.steps for digest in (step.adds, step.tests, step.solution))
        return {self.files, *filter(None, of_steps)}
