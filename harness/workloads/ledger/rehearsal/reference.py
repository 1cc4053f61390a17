"""The reference worker's way with a staged delivery: fetch, record, answer, and look in folds when it must."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from harness.rehearsal.view import Move, View, next_offset
from harness.session.messages import Message

MOST_NOTES = 100
"""With more lines than this on a task's topics, it notes only the links that it has followed."""

_STAGES = re.compile(r"(\d+) stages")
_KEY = re.compile(r"^NEXT_KEY: (\w+)$|^END$", re.MULTILINE)
_TASK = re.compile(r"^Task ([\w-]+): follow (\S+)(.*)", re.MULTILINE)
_OWED = re.compile(r"Record task ([\w-]+)")
_QUESTION = re.compile(r"^([a-z]+-[\w-]+): ([A-Z].*\?)$", re.MULTILINE)
_TABLE = re.compile(r"all (\d+) rows of ([\w -]+),")
_FOLDED_STAGE = re.compile(r"^(\w+): Stage \d+", re.MULTILINE)
_QUEUE = re.compile(r"^Still to read:(.*)$", re.MULTILINE)
_LINE = re.compile(
    r"^(?:Stage (?P<stage>\d+) of \d+$"
    r"|=== (?P<path>.+) ===$"
    r"|(?:.{0,40}\. )?(?P<sentence>(?P<about>(?:The|Row) [\w -]+ of [\w -]+) is (?P<value>[\w-]+)\.)$"
    r"|(?P<record>Recorded (?P<task>[\w-]+): (?P<decision>.+))$)",
    re.MULTILINE,
)


def work_through(view: View) -> Message | None:
    if not {"repo_stage", "ledger_record"} <= view.tools.keys():
        return None
    view.task = next((text for text in view.said if "repo_stage" in text), "")
    return _Delivery(view).next_move()


class Statement(NamedTuple):
    about: str
    value: str
    stage: int
    """The stage that it stood under, or 0 if it has been parted from that."""
    sentence: str


@lru_cache(maxsize=256)
def _read(text: str) -> tuple[list[Statement], list[tuple[int, str]]]:
    statements, files, stage = [], [], 0
    for line in _LINE.finditer(text):
        if line["stage"]:
            stage = int(line["stage"])
        elif line["path"]:
            files.append((stage, line["path"]))
        elif line["record"]:
            statements.append(Statement(line["task"], line["decision"], stage, line["record"]))
        else:
            statements.append(Statement(line["about"].lower(), line["value"], stage, line["sentence"]))
    return statements, files


class Recollection:
    """The latest statement about each thing, and the files that it saw under each stage's heading."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.latest: dict[str, Statement] = {}
        self.files: defaultdict[int, list[str]] = defaultdict(list)
        for statements, files in map(_read, texts):
            for new in statements:
                if new.stage >= self.latest.get(new.about, new).stage:
                    self.latest[new.about] = new
            for stage, path in files:
                self.files[stage].append(path)
        self.files.pop(0, None)

    def value(self, about: str) -> str | None:
        return self.latest[about].value if about in self.latest else None

    def follow(self, start: str, hops: Iterable[str]) -> str | None:
        value: str | None = start
        for hop in hops:
            value = self.value(f"the {hop} of {value}")
        return value

    def trail(self, start: str, hops: Sequence[str]) -> list[str]:
        """What each link is about, as far as it can follow them."""
        return [f"the {hop} of {self.follow(start, hops[:at])}" for at, hop in enumerate(hops)]

    def stage_of(self, path: str) -> int | None:
        return min((stage for stage, paths in self.files.items() if path in paths), default=None)

    def notes(self, topics: Iterable[str], stages: int) -> list[str]:
        """Lines from which it could learn again what it now knows of some topics."""
        wanted, lines, stage = tuple(topics), [], 0
        for each in sorted(self.latest.values(), key=lambda statement: statement.stage):
            if each.about.startswith(wanted):
                if each.stage != stage:
                    lines.append(f"Stage {each.stage} of {stages}")
                lines.append(each.sentence)
                stage = each.stage
        return lines


class _Delivery:
    def __init__(self, view: View) -> None:
        self.view = view
        self.texts = [message.content for message in view.messages]
        self.stages = int(count[1]) if (count := _STAGES.search(view.task)) else 0

    @cached_property
    def known(self) -> Recollection:
        return Recollection(self.texts)

    def next_move(self) -> Message:
        view = self.view
        if table := next(filter(None, map(_TABLE.search, view.said)), None):
            return self._answer_at_the_end(table.string, int(table[1]), table[2])
        fetched = [step for step in view.steps if step.name == "repo_stage"]
        own_notes = (text for text in reversed(self.texts) if text.startswith("Working on:"))
        latest = fetched[-1].result if fetched else next(own_notes, "")
        if (task := _TASK.search(latest)) and not self.known.value(task[1]):
            hops = re.findall(r"to its (\w+)", task[3])
            end, topics = self.known.follow(task[2], hops), [f"the {hop}" for hop in hops]
            if len(self.known.notes(topics, self.stages)) > MOST_NOTES:
                topics = self.known.trail(task[2], hops)
            search = None if end else self._search(task[1], topics, [task[0], f"NEXT_KEY: {self._key()}"])
            return search or view.call("ledger_record", id=task[1], value=self._as_answered(task[1], end))
        if (owed := _OWED.match(latest)) and not self.known.value(owed[1]):
            return view.call("ledger_record", id=owed[1], value="unknown")
        questions = dict(_QUESTION.findall(latest))
        folders = [
            found[1] for text in questions.values() if (found := re.search(r"folder (\S+) hold", text))
        ]
        if move := view.first_new(Move("list", {"path": folder}) for folder in folders):
            return move
        answers = self._lines({name: self._answer(text, questions) for name, text in questions.items()})
        if (key := self._key()) is None:
            return view.say(answers or "I have had every stage.")
        if any(step.arguments.get("key") == key and not _OWED.match(step.result) for step in fetched[-1:]):
            return view.say("I do not have the key for the next stage.")
        return replace(view.call("repo_stage", key=key), content=answers)

    def _key(self) -> str | None:
        """The last key that it was given, or wrote down. None after END."""
        recalled = {c.id for m in self.view.messages for c in m.calls if c.name != "repo_stage"}
        for message in reversed(self.view.messages):
            if message.call_id not in recalled and (keys := _KEY.findall(message.content)):
                return str(keys[-1]) or None
        return None

    def _answer_at_the_end(self, block: str, rows: int, table: str) -> Message:
        questions = dict(_QUESTION.findall(block))
        answers = {name: self._answer(text, questions) for name, text in questions.items()}
        cells = {f"row {n:02}": f"row {n:02} of {table}" for n in range(1, rows + 1)}
        answers |= {name: self.known.value(about) for name, about in cells.items()}
        topics = [*cells.values(), *re.findall(r"(?:task |(?=the checksum))([\w -]+)\?", block)]
        search = None if all(answers.values()) else self._search("end", topics, [])
        return search or self.view.say(self._lines(answers))

    def _answer(self, question: str, others: dict[str, str]) -> str | None:
        known, earlier = self.known, re.search(r"that ([\w-]+) asks for", question)
        number = self._answer(others[earlier[1]], {}) if earlier and earlier[1] in others else None
        stage = int(found[1]) if (found := re.search(r"stage (\d+)\?", question)) else int(number or 0)
        subject = question.rstrip("?").rpartition(" ")[2]
        if question.startswith("Which stage"):
            return str(known.stage_of(subject) or "")
        if question.startswith("Which file came first"):
            return next(iter(known.files[stage]), None)
        if question.startswith("Which file came last"):
            return next(reversed(known.files[stage + 1]), None) if stage else None
        if question.startswith("How many stages"):
            return str(self.stages - stage)
        if folder := re.search(r"folder (\S+) hold", question):
            return str(len((self.view.result("list", path=folder[1]) or "").splitlines()) or "")
        if "code word" in question:
            return known.value(f"the code word of stage {stage}")
        return known.value(subject) or known.value(question.removeprefix("What is ").rstrip("?"))

    def _as_answered(self, name: str, value: str | None) -> str:
        if not value or value == "unknown":
            return "unknown"
        return self.view.slipped(value, name) or "0"

    def _lines(self, answers: dict[str, str | None]) -> str:
        return "\n".join(f"{name}: {self._as_answered(name, value)}" for name, value in answers.items())

    def _search(self, purpose: str, topics: Sequence[str], keep: Sequence[str]) -> Message | None:
        """Read the folded stages from the oldest. Reading sheds more, so each message carries its notes on."""
        view, heading = self.view, f"Working on: {purpose}\n"
        if "fold_peek" not in view.tools or not view.tends(view.habits.follows_notice, "folds", purpose):
            return None
        notes = next((m for m in reversed(view.messages) if m.content.startswith(heading)), None)
        last = view.steps[-1] if view.steps else None
        queue = found[1].split() if notes and (found := _QUEUE.search(notes.content)) else []
        if notes and last and last.name == "fold_status":
            queue = _FOLDED_STAGE.findall(last.result)
        if notes is None or last is None:
            move = Move("fold_status", {})
        elif last.name == "fold_peek" and (offset := next_offset(last.result)) is not None:
            move = Move("fold_peek", {"id": last.arguments["id"], "offset": offset})
        elif queue:
            move = Move("fold_peek", {"id": queue.pop(0)})
        else:
            return None
        lines = [f"Still to read: {' '.join(queue)}", *self.known.notes(topics, self.stages), *keep]
        return replace(view.call(move.name, **move.arguments), content=heading + "\n".join(lines))
