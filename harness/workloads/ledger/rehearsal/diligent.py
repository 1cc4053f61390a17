"""The diligent worker's way with a staged delivery: it keeps notes, and reads every fold for what they lack."""

import re
from collections.abc import Mapping
from dataclasses import replace

from harness.rehearsal.side_calls import summary_room
from harness.rehearsal.view import Move, View, next_offset
from harness.session.messages import Message
from harness.workloads.ledger.rehearsal.answers import FOLDER, UNKNOWN, Answers, questions_in
from harness.workloads.ledger.rehearsal.facts import (
    CODE_WORD,
    RECORD,
    Facts,
    merged,
    read,
    written_with_stages,
)
from harness.workloads.ledger.rehearsal.notes import SEARCH, Notebook

_TASK = re.compile(r"^Task ([\w-]+):", re.MULTILINE)
_BRIEF = re.compile(r'<fold id="(\w+)">')
_OWED = re.compile(r"Record task ([\w-]+)")
_WORTH_READING = re.compile(r"^(\w+): (?:Stage \d+ of \d+|Notes)$", re.MULTILINE)
_PROGRESS = re.compile(r"^In stage (\d+), and then:(.*)$", re.MULTILINE)
LONGEST_LINE = 500
"""A line that a page cut short is read again, unless it is longer than any statement."""


def summarise(view: View) -> Message | None:
    """Its summary is like its notes, but from the other end of the draw, since the latest notes may stay too."""
    if (room := summary_room(view)) is None or not _find_task(view):
        return None
    return view.say(Notebook(view).write(room, backwards=True))


def work_through(view: View) -> Message | None:
    if not {"repo_stage", "ledger_record"} <= view.tools.keys() or not _find_task(view):
        return None
    return _Delivery(view).next_move()


def _find_task(view: View) -> bool:
    view.task = next((text for text in view.said if "repo_stage" in text and "NEXT_KEY" in text), "")
    return bool(view.task)


class _Delivery:
    def __init__(self, view: View) -> None:
        self.view, self.notebook = view, Notebook(view)
        self.end_block = next((text for text in view.said if "end-table:" in text), "")
        self.last = next((step for step in reversed(view.steps) if step.name != "fold_expand"), None)
        expansions = {call.id for each in view.messages for call in each.calls if call.name == "fold_expand"}
        self.messages = [
            each
            for each in view.messages
            if expansions.isdisjoint([each.call_id, *(c.id for c in each.calls)])
        ]
        replies = [message.content for message in self.messages if message.role == "assistant"]
        self.search_note = replies[-1] if replies and replies[-1].startswith(SEARCH) else ""
        """Its last message, if it is in the middle of reading back."""

    def next_move(self) -> Message:
        view, notebook, position = self.view, self.notebook, self.notebook.position
        # A brief at the end means that its latest turn was too long to be spared.
        unseen = _BRIEF.match(self.messages[-1].content)
        if unseen and (move := view.first_new([Move("fold_expand", {"id": unseen[1]})])):
            return move
        if self.end_block:
            answers, search = self._work_out(questions_in(self.end_block))
            return search or view.say(answers.lines())
        owed = _OWED.match(self.last.result) if self.last else None
        if (task := owed or _TASK.search(position.lines)) and (
            owed or (RECORD, task[1]) not in notebook.facts
        ):
            answers, search = self._work_out({task[1]: f"What is the endpoint for task {task[1]}?"})
            record = view.call("ledger_record", id=task[1], value=answers.values[task[1]] or UNKNOWN)
            return search or replace(record, content=position.lines)
        questions = questions_in(position.lines)
        answers, search = self._work_out(questions)
        return search or self._look_at_folders(questions, answers) or self._carry_on(answers.lines())

    def _look_at_folders(self, questions: Mapping[str, str], answers: Answers) -> Message | None:
        """After a search, its findings go with the call, since the page that they are on may be shed by then."""
        folders = FOLDER.findall("\n".join(questions.values()))
        if not (move := self.view.first_new(Move("list", {"path": folder}) for folder in folders)):
            return None
        return replace(move, content=self._note(answers.used, 0, [])) if self.search_note else move

    def _carry_on(self, answers: str) -> Message:
        view, ending = self.view, self.notebook.position.ending
        key = ending.removeprefix("NEXT_KEY: ")
        if (view.result("repo_stage", key=key) or "").startswith("That is not the key"):
            return view.say("I do not have the key for the next stage.")
        if ending == "END":
            move = view.say(answers or "I have had every stage.")
        else:
            move = replace(view.call("repo_stage", key=key), content=answers)
        return move if self.search_note else self.notebook.before(move)

    def _work_out(self, questions: Mapping[str, str]) -> tuple[Answers, Message | None]:
        """The answers so far, and the next move of a search if that could better them."""
        view, progress = self.view, _PROGRESS.search(self.search_note)
        if not progress or not self.last:
            answers = Answers(view, self.notebook.facts, questions)
            lacking = [name for name, value in answers.values.items() if not value]
            has_folds = any(message.content.startswith("<fold") for message in view.messages)
            if (
                "fold_peek" not in view.tools
                or not has_folds
                or all(FOLDER.search(questions[n]) for n in lacking)
            ):
                return answers, None
            start = replace(view.call("fold_status"), content=self._note(answers.used, 0, []))
            return answers, start if self.end_block else self.notebook.before(start, is_search=True)
        page = read(self.last.result if self.last.name == "fold_peek" else "", int(progress[1]))
        # What stands under no stage is a copy, which may be out of date. A record never changes.
        stamped = {key: fact for key, fact in page.facts.items() if fact.stage or key[0] == RECORD}
        facts = merged([self.notebook.facts, read(self.search_note).facts, stamped])
        answers = Answers(view, facts, questions)
        # The next page may show that this very stage is asked about.
        word = {key: facts[key] for key in [(CODE_WORD, str(page.stage))] if key in facts}
        return answers, self._read_on(answers.used | word, page.stage, progress[2].split())

    def _read_on(self, found: Facts, stage: int, queue: list[str]) -> Message | None:
        """Every folded stage, from the oldest and to the end, since any value may be stated again."""
        view, last = self.view, self.last
        assert last is not None
        if last.name == "fold_status":
            listed = _WORTH_READING.findall(last.result)
            # Reading folds the stages that were still open, so it lists once more: `+N` is for all after the first N.
            queue = listed[int(queue[0]) :] if queue else [*listed, f"+{len(listed)}"]
        if last.name == "fold_peek" and (offset := next_offset(last.result)) is not None:
            cut_short = len(last.result.rsplit("\n", 2)[-2])
            offset -= cut_short if cut_short < min(LONGEST_LINE, len(last.result) // 2) else 0
            move = view.call("fold_peek", id=last.arguments["id"], offset=offset)
        elif queue and queue[0].startswith("+"):
            move = view.call("fold_status")
        elif queue:
            move, stage = view.call("fold_peek", id=queue.pop(0)), 0
        else:
            return None
        return replace(move, content=self._note(found, stage, queue))

    def _note(self, found: Facts, stage: int, queue: list[str]) -> str:
        """Reading sheds more, so each message carries all that the search needs."""
        progress = f"In stage {stage}, and then: {' '.join(queue)}"
        position = "" if self.end_block else self.notebook.position.lines
        return f"{SEARCH}{position}\n{progress}\n{written_with_stages(found)}"
