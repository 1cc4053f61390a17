"""Search, grading and the leak audit find words in any script."""

import json
import unicodedata

import pytest

from harness.deposit.event_log import EventLog
from harness.matching import ANY_SCRIPT
from harness.memory.retrieval.sparse import Sparse
from harness.session.audit import Audit
from harness.session.endings import Halt
from harness.session.workspace import Workspace
from harness.workloads.files import FileOptions, Files
from harness.workloads.questions.workload import Questions

NOTES = {
    "пустельга": "Талисман команды — Пустельга, с мая.",
    "ΚΑΤΑΛΟΓΟΣ": "Ο καταλογος της αλλαγής.",
    "數據庫": "我們的數據庫使用redis緩存。",
    "データベース": "新しいデータベースを使います。",
    "데이터베이스": "새 데이터베이스를 사용합니다.",
    "GRÖSSE": "Die Größe der Datei.",
    "डेटाबेस": "हमारा डेटाबेस नया है।",
    "ฐานข้อมูล": "เราใช้ฐานข้อมูลใหม่",
    "البيانات": "قاعدة البيانات جديدة",
    unicodedata.normalize("NFD", "mémoire"): "La mémoire est pleine.",
}


@pytest.mark.parametrize("word", NOTES)
def test_a_word_copied_from_a_note_finds_that_note_first(word):
    scores = Sparse(Sparse.Options(words="any_script")).index(NOTES)(word)
    assert max(scores, key=scores.get) == word


@pytest.mark.parametrize("word", NOTES)
def test_grep_finds_it_and_the_freeze_sees_it_leak(word):
    files = Files(FileOptions(words="any_script"), Workspace({"a.txt": NOTES[word].encode()}))
    assert files.grep(word) == f"a.txt:1: {NOTES[word]}"
    with pytest.raises(ValueError, match="also stands in"):
        Questions.Options(
            questions={"q": {"question": "Which?", "answer": word}},
            knowledge={"note.md": "A note."},
            repository={"a.txt": NOTES[word]},
            words="any_script",
        )


def test_a_latin_word_inside_chinese_text_is_found():
    assert list(Sparse(Sparse.Options(words="any_script")).index(NOTES)("Redis")) == ["數據庫"]


@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: text.encode("utf-16"), lambda text: json.dumps(text).encode()],
    ids=["utf-8", "utf-16", "json"],
)
@pytest.mark.parametrize("value", NOTES)
def test_the_audit_finds_a_value_in_any_script(value, saved):
    audit = Audit({"facts": {"key": {"value": value}}}, EventLog())
    audit.check("task", {"clean.txt": saved(" ".join(text for word, text in NOTES.items() if word != value))})
    with pytest.raises(Halt, match="leak"):
        audit.check("task", {"leak.txt": saved(NOTES[value])})


@pytest.mark.parametrize(
    ("value", "text"), [("кот", "котлета"), ("caf", "café"), ("डेट", "डेटा"), ("a1", "a1-b")]
)
def test_part_of_a_longer_word_does_not_stand(value, text):
    assert not ANY_SCRIPT.stands(value, text)
