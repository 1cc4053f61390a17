"""How the diligent worker answers the ledger's questions from the facts that it has."""

import re
from collections.abc import Mapping

from harness.rehearsal.view import View
from harness.workloads.ledger.rehearsal.facts import (
    CODE_WORD,
    FIRST_FILE,
    FIRST_STAGE,
    LAST_FILE,
    NO_FILES,
    RECORD,
    TASK,
    Facts,
)

UNKNOWN = "unknown"
QUESTION = re.compile(r"^(?:To do )?([a-z]+-[\w-]+)[:,] ([A-Z].*\?)", re.MULTILINE)
"""As it is asked, or as the worker notes it, which is in a form that cannot be taken for an answer."""
FOLDER = re.compile(r"folder (/workspace/.*?) hold\?")
_TABLE = re.compile(r"^end-table: Give all (\d+) rows of ([\w -]+),", re.MULTILINE)


def questions_in(text: str) -> dict[str, str]:
    """By the id that each is answered under. A table's rows are so many questions."""
    questions = dict(QUESTION.findall(text))
    if table := _TABLE.search(text):
        questions |= {f"row {n:02}": f"Row {n:02} of {table[2]}?" for n in range(1, int(table[1]) + 1)}
    return questions


class Answers:
    """`used` is what the answers rest on, which is what must be noted if the search goes on."""

    def __init__(self, view: View, facts: Facts, questions: Mapping[str, str]) -> None:
        self._view, self._facts, self._questions = view, facts, questions
        self.used: Facts = {}
        self.values = {name: self._answer(question) for name, question in questions.items()}

    @property
    def complete(self) -> bool:
        return all(self.values.values())

    def lines(self) -> str:
        return "\n".join(f"{name}: {value or UNKNOWN}" for name, value in self.values.items())

    def _fact(self, kind: str, subject: object) -> str | None:
        if (key := (kind, str(subject))) not in self._facts:
            return None
        self.used[key] = self._facts[key]
        return self._facts[key].value

    def _answer(self, question: str) -> str | None:
        if row := re.fullmatch(r"Row (\d+) of (.+)\?", question):
            return self._fact(row[2], row[1])
        if path := re.fullmatch(r"Which stage first delivered (.+)\?", question):
            return self._fact(FIRST_STAGE, path[1])
        if folder := FOLDER.search(question):
            return str(len((self._view.result("list", path=folder[1]) or "").splitlines()) or "") or None
        if task := re.search(r"task ([\w-]+)\?", question):
            return self._endpoint(task[1])
        if echo := re.search(r"answer to ([\w-]+)\?", question):
            own = "\n".join(message.content for message in self._view.messages if message.role == "assistant")
            return said[1] if (said := re.search(rf"^{echo[1]}: ([^?\n]+)$", own, re.MULTILINE)) else UNKNOWN
        if re.search("stage|asks for", question):
            return self._of_a_stage(question)
        about = re.fullmatch(r"What is the (.+) of (\S+)\?", question)
        return self._fact(about[1], about[2]) if about else None

    def _endpoint(self, task: str) -> str | None:
        if (recorded := self._fact(RECORD, task)) not in (None, UNKNOWN):
            return recorded
        value: str | None
        value, *hops = (self._fact(TASK, task) or " ").split(" ")
        for hop in hops:
            value = self._fact(hop, value)
        return value

    def _of_a_stage(self, question: str) -> str | None:
        if link := re.search(r"that ([\w-]+) asks for", question):
            stage = self._answer(self._questions.get(link[1], ""))
        else:
            stage = number[1] if (number := re.search(r"stage (\d+)\?", question)) else None
        if stage is None:
            return None
        if question.startswith("How many"):
            stages = re.search(r"(\d+) stages", self._view.task)
            return str(int(stages[1]) - int(stage)) if stages else None
        if question.startswith("Which file came last"):
            last = self._fact(LAST_FILE, int(stage) + 1)
            return self._fact(LAST_FILE, int(stage) + 2) if last == NO_FILES else last
        return self._fact(CODE_WORD if "code word" in question else FIRST_FILE, stage)
