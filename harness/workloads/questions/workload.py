"""Your own tasks, as data: a repository, a folder of notes, and questions with gold answers."""

import re
from collections.abc import Mapping
from functools import cached_property, partial
from string import Template
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from harness.canonical import digest
from harness.draws import in_turn
from harness.matching import WordIndex
from harness.protocol.base import FieldError, Spec, Text, added, blanks
from harness.protocol.written import GoldOptions, WrittenOptions
from harness.session.cell import Cell
from harness.session.interfaces import Instance, Workload
from harness.session.judge import Judge
from harness.session.knowledge import Knowledge, articles_in, as_files
from harness.session.tools import Toolbox
from harness.session.workspace import SharedFiles, Workspace, relative
from harness.workloads import notes
from harness.workloads.files import FileOptions, Files
from harness.workloads.questions import reading

PROMPT = """\
$question

End your reply with one line of the form `answer: VALUE`, or `answer: unknown` if you cannot establish it."""


def _short(answer: str) -> str:
    if "\n" in answer or not re.search(r"\w", answer):
        raise ValueError("it must be one line, with a letter or a digit in it")
    return answer


class AskedQuestion(Spec):
    question: str
    answer: Annotated[Text, AfterValidator(_short)]
    """A short value on one line. It is compared without regard to case, quotes or a final full stop."""
    task: str | None = None
    """Questions with the same task are one cluster. By default each is its own."""
    sources: list[str] = []
    """Files of the repository that may rightly hold the answer."""
    seeded: bool = added(False)
    """The answer was made up for this study, so no model can know it or guess it."""

    @model_validator(mode="before")
    @classmethod
    def _false_is_unsaid(cls, value: Any) -> Any:
        """So that saying it gives the same lock as leaving it out."""
        if isinstance(value, dict) and value.get("seeded") is False:
            return {key: item for key, item in value.items() if key != "seeded"}
        return value


class Questions(Workload):
    class Options(FileOptions, GoldOptions, notes.NoteOptions):
        questions: Annotated[dict[str, AskedQuestion], Field(min_length=1)]
        knowledge: dict[str, str]
        repository: dict[str, str] = {}
        prompt: Annotated[str, blanks("question", needs=("question",))] = PROMPT
        judge: bool = added(False)
        """Also have the protocol's `judge`, or else the worker's model, judge each reply against its answer."""

        @model_validator(mode="after")
        def _has_notes(self) -> Self:
            self.check_notes("knowledge", self.knowledge)
            return self

        @model_validator(mode="after")
        def _no_leak(self) -> Self:
            for path in self.repository:
                if relative(path) != path or not path:
                    raise FieldError(("repository", path), "is not a plain path inside the repository")
            fold = self.matcher.fold
            files = {path: fold(text) for path, text in self.repository.items()}
            index = WordIndex(self.matcher, files.items())
            for name, each in self.questions.items():
                answer = fold(each.answer).strip()
                texts = {path: files[path] for path in index.candidates(answer) if path not in each.sources}
                texts["the question"] = fold(Template(self.prompt).substitute(question=each.question))
                for where, text in texts.items():
                    if self.matcher.stands(answer, text):
                        raise FieldError(
                            ("questions", name, "answer"),
                            f"also stands in {where}, where a worker with no memory would find it; "
                            "take it out, or list a file that may hold it under this question's sources",
                        )
            return self

    options: Options
    seeds_knowledge = True

    @classmethod
    def read_options(cls, written: WrittenOptions) -> None:
        written.reread("questions", partial(reading.read_questions, written))
        if written.option("gold") == "as_typed":
            written.reread("questions.*.*", reading.typed_field)
            written.reread("questions.*.task", reading.one_spelling(written))
        written.reread("knowledge", partial(notes.read_notes, written))
        written.reread("repository", partial(notes.read_repository, written))

    @cached_property
    def _knowledge(self) -> Knowledge:
        return self.options.knowledge_of(self.options.knowledge)

    @cached_property
    def _files(self) -> SharedFiles:
        texts = self.options.repository
        return SharedFiles({path: text.encode(errors="replace") for path, text in texts.items()})

    @cached_property
    def _names(self) -> list[str]:
        return sorted(self.options.questions)

    def corpus(self) -> Mapping[str, bytes]:
        return as_files(self._knowledge, self._folder)

    def store(self) -> str:
        return articles_in(self._folder)

    @cached_property
    def _folder(self) -> str:
        return f"notes-{digest(self.options.knowledge)[:8]}"

    def toolboxes(self) -> list[Toolbox]:
        return [Files(self.options), Judge()] if self.options.judge else [Files(self.options)]

    def judge_calls(self) -> int:
        return int(self.options.judge)

    def instance(self, seed: str, repetition: int) -> Instance:
        name = in_turn(self._names, seed, repetition)
        asked = self.options.questions[name]
        fact = {"group": "answer", "value": asked.answer, "sources": asked.sources}
        return Instance(
            prompts={"question": Template(self.options.prompt).substitute(question=asked.question)},
            gold={
                "facts": {"answer": fact | ({"seeded": True} if asked.seeded else {})},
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
