"""Your own tasks, as data: a repository, a folder of notes, and questions with gold answers."""

from collections.abc import Mapping
from functools import cached_property
from string import Template
from typing import Annotated, Self

from pydantic import Field, model_validator

from harness.canonical import digest
from harness.draws import in_turn
from harness.matching import SPACED_SCRIPTS
from harness.protocol.base import FieldError, Spec, Text, added, blanks
from harness.session.cell import Cell
from harness.session.interfaces import Instance, Workload
from harness.session.judge import Judge
from harness.session.knowledge import Knowledge, as_files
from harness.session.tools import Toolbox
from harness.session.workspace import Workspace, relative
from harness.workloads import notes
from harness.workloads.files import FileOptions, Files

PROMPT = """\
$question

End your reply with one line of the form `answer: VALUE`, or `answer: unknown` if you cannot establish it."""


class AskedQuestion(Spec):
    question: str
    answer: Annotated[Text, Field(pattern=r"^[^\n]*\w[^\n]*$")]
    """A short value on one line. It is compared without regard to case, quotes or a final full stop."""
    task: str | None = None
    """Questions with the same task are one cluster. By default each is its own."""
    sources: list[str] = []
    """Files of the repository that may rightly hold the answer."""


class Questions(Workload):
    class Options(FileOptions):
        questions: Annotated[dict[str, AskedQuestion], Field(min_length=1)]
        knowledge: notes.Notes
        repository: dict[str, str] = {}
        prompt: Annotated[str, blanks("question", needs=("question",))] = PROMPT
        judge: bool = added(False)
        """Also have the protocol's `judge`, or else the worker's model, judge each reply against its answer."""

        @model_validator(mode="after")
        def _no_leak(self) -> Self:
            for path in self.repository:
                if relative(path) != path or not path:
                    raise FieldError(("repository", path), "is not a plain path inside the repository")
            for name, each in self.questions.items():
                texts = {path: text for path, text in self.repository.items() if path not in each.sources}
                texts["the question"] = Template(self.prompt).substitute(question=each.question)
                for where, text in texts.items():
                    if SPACED_SCRIPTS.stands(each.answer.lower().strip(), text.lower()):
                        raise FieldError(
                            ("questions", name, "answer"),
                            f"also stands in {where}, where a worker with no memory would find it; "
                            "take it out, or list a file that may hold it under this question's sources",
                        )
            return self

    options: Options
    seeds_knowledge = True

    @cached_property
    def _knowledge(self) -> Knowledge:
        return notes.knowledge(self.options.knowledge)

    @cached_property
    def _files(self) -> dict[str, bytes]:
        return {path: text.encode(errors="replace") for path, text in self.options.repository.items()}

    def corpus(self) -> Mapping[str, bytes]:
        return as_files(self._knowledge, f"notes-{digest(self.options.knowledge)[:8]}")

    def toolboxes(self) -> list[Toolbox]:
        return [Files(self.options), Judge()] if self.options.judge else [Files(self.options)]

    def judge_calls(self) -> int:
        return int(self.options.judge)

    def instance(self, seed: str, repetition: int) -> Instance:
        name = in_turn(sorted(self.options.questions), seed, repetition)
        asked = self.options.questions[name]
        return Instance(
            prompts={"question": Template(self.options.prompt).substitute(question=asked.question)},
            gold={
                "facts": {"answer": {"group": "answer", "value": asked.answer, "sources": asked.sources}},
                "vars": {"question": name},
            },
            files=self._files,
            knowledge=self._knowledge,
            task=asked.task or name,
        )

    def play(self, cell: Cell) -> None:
        workspace = Workspace(cell.instance.files)
        with cell.session("question", workspace, Files(self.options, workspace).tools()) as session:
            reply = session.ask(cell.instance.prompts["question"])
            if self.options.judge:
                asked = self.options.questions[cell.instance.gold["vars"]["question"]]
                Judge().check(session, "question", "answer", asked.question, asked.answer, reply)
