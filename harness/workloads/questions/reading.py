"""Questions from a table: CSV, TSV, JSON, JSON Lines or xlsx. However they were saved, they come out the same."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.canonical import Json
from harness.errors import BadInput
from harness.inputs.code_pages import code_page
from harness.inputs.table import Table, clean, fold
from harness.inputs.text_tables import read_text_table
from harness.protocol.base import Place
from harness.protocol.written import Included, WrittenOptions, as_typed, gold_as_typed, meaning
from harness.text import decode, is_binary, read_bytes

QUESTION = ["question", "questions", "query", "input", "prompt", "problem", "question text", "user input"]
ANSWER = [
    *("answer", "answers", "gold", "target", "expected", "reference", "ideal", "ground truth"),
    *(
        "gold answer",
        "expected answer",
        "expected output",
        "correct answer",
        "reference answer",
        "answers.text",
    ),
]
ID = ["id", "question id", "qid", "query id"]
"""Of these the first that is there counts, since any of them would do."""

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_LIST = re.compile(rf"\[\s*(?:{_QUOTED}[\s,]*)*+\]")
"""As JSON, Python and numpy each write a list of texts into one field."""


def typed_field(value: Any, place: Place) -> Any:
    """A field of a question in YAML, as a table would give it."""
    if place[-1] not in ("question", "answer", "task"):
        return value
    text = meaning(gold_as_typed(value, place) if place[-1] == "answer" else as_typed(value, place))
    return clean(text) if isinstance(text, str) else text


def one_spelling(written: WrittenOptions) -> Callable[[Any, Place], Any]:
    """A check for each task in turn. `Loans` beside `loans` would make two clusters of one, and overstate n."""
    spellings: dict[str, str] = {}

    def check(task: Any, place: Place) -> Any:
        if isinstance(task, str) and (usual := spellings.setdefault(fold(task).rstrip("."), task)) != task:
            here = written.lines.get(place, written.lines[()])
            raise BadInput(f"{here}: the task is {task!r} here, but {usual!r} above; spell it one way")
        return task

    return check


def read_questions(written: WrittenOptions, value: Any, place: Place) -> Any:
    """An included table as the mapping that YAML would give. Anything else stays as it is."""
    if not isinstance(value, Included) or value.folder:
        return value
    table = _table(value.path)
    columns = {"question": _needed(table, QUESTION), "answer": _needed(table, ANSWER)}
    for field, names in (("id", ID), ("task", ["task"]), ("sources", ["sources"]), ("seeded", ["seeded"])):
        if present := [name for name in names if table.named([name])]:
            columns[field] = _needed(table, present[:1])
    texts = {field: table.texts_at(index) for field, index in columns.items()}
    questions, lines = dict[str, Json](), dict[str, int]()
    for number, (line, _) in enumerate(table.rows, 1):
        row = {field: by_line[line] for field, by_line in texts.items()}
        row.setdefault("id", str(number))
        question, name = _question(table, line, row), row["id"]
        if lines.setdefault(name, line) != line:
            raise table.fault(
                line, f"the id {name[:40]!r} is also that of {table.unit} {lines[name]}; change one"
            )
        questions[name] = question
        for within in ((), ("question",), ("answer",), ("task",)):
            written.lines[*place, name, *within] = table.where(line)
    unused = [head for index, head in enumerate(table.head) if head and index not in columns.values()]
    details = [f"Ignored the columns {', '.join(unused[:20])}."] if unused else []
    written.remark(place, f"read {len(questions):,} from {value}.", details + table.notes)
    return questions


def _table(path: Path) -> Table:
    table = Table(path, read_bytes(path))
    if table.data.startswith(b"PK\x03\x04"):
        from harness.inputs.workbooks import read_workbook  # openpyxl is slow to import.

        read_workbook(table, [QUESTION, ANSWER])
    else:
        read_text_table(table, _text(table), [QUESTION, ANSWER])
    if not table.rows:
        raise BadInput(f"{path} holds no questions; give a row for each, with its question and its answer")
    return table


def _text(table: Table) -> str:
    with suppress(UnicodeError):
        return decode(table.data)
    if is_binary(table.path) or not (page := code_page(table.data)):
        raise BadInput(f"{table.path} is neither text nor xlsx with no password; save it as xlsx, or as CSV")
    text = decode(table.data, page)
    sample = "".join(re.findall(r"\S{0,15}[^\0-\x7f]\S{0,15}", text)[:1])
    table.notes.append(
        f"Guessed the encoding {page}, which gives {sample!r}. If that is wrong, save it as UTF-8."
    )
    return text


def _needed(table: Table, names: Sequence[str]) -> int:
    """The one column that goes by these names. Others may too, if they are empty or say the same."""
    found = table.named(names)
    if not found:
        raise table.lacks(names)
    first, *others = [index for index in found if any(table.texts_at(index).values())] or found
    texts = table.texts_at(first)
    for other in others:
        for line, text in table.texts_at(other).items():
            if text != texts[line]:
                both = f"{table.head[first]!r} and {table.head[other]!r}"
                raise table.fault(
                    line,
                    f"the columns {both} could each be the {names[0]}, and differ here; rename or remove one",
                )
    return first


def _question(table: Table, line: int, row: dict[str, str]) -> Json:
    answers = list(
        dict.fromkeys(_items(row["answer"]) if _LIST.fullmatch(row["answer"]) else [row["answer"]])
    )
    if len(answers) > 1:
        raise table.fault(
            line, f"the answer is a list of {len(answers)}, {row['answer'][:60]}; keep the one to grade"
        )
    question: Json = {"question": row["question"], "answer": "".join(answers)}
    for field, text in (question | {"id": row["id"]}).items():
        if not text:
            raise table.fault(line, f"the {field} is blank; fill it in, or remove the row")
    if row.get("task"):
        question["task"] = row["task"]
    if sources := _sources(row.get("sources", "")):
        question["sources"] = sources
    seeded = _TRUTHS.get(fold(row.get("seeded", "")))
    if seeded is None:
        raise table.fault(line, f"seeded is {row['seeded'][:40]!r}; write true or false")
    return question | ({"seeded": True} if seeded else {})


def _sources(text: str) -> list[str]:
    paths = _items(text) if _LIST.fullmatch(text) else map(str.strip, re.split(r"[,;|\n]", text))
    return [path for path in paths if path]


def _items(text: str) -> list[str]:
    return [clean(_unquoted(item)) for item in re.findall(_QUOTED, text)]


def _unquoted(item: str) -> str:
    try:
        return str(json.loads(item) if item[0] == '"' else ast.literal_eval(item))
    except (ValueError, SyntaxError):  # A backslash that escapes nothing, as in a Windows path.
        return item[1:-1]
