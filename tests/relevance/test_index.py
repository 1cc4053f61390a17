import json
from pathlib import Path

import pytest

from harness.workloads.notes import knowledge
from tests.support.studies import write_protocol

NOTES = {
    "articles/db/backup.md": "---\n# a comment\ncapsule: key = 42\n---\n```\n# code\n```\n# Restoring\nkey = 42",
    "articles/v1.2_fonts.md": "key = 43",
    "articles/drafts/x.md": "# Draft",
    "journal/monday.md": "# Monday",
}
BUILD = ("relevance", "index", "notes", "--out", "index.json", "--exclude", "drafts/*")


def described():
    return {each["id"]: each["desc_en"] for each in json.loads(Path("index.json").read_text())["memories"]}


@pytest.fixture
def notes(cli):
    for name, text in NOTES.items():
        Path("notes", name).parent.mkdir(parents=True, exist_ok=True)
        Path("notes", name).write_text(text)
    assert cli(*BUILD).code == 0


def test_drafts_come_from_headings_or_ids_and_have_the_stores_addresses(notes):
    assert described() == {"db/backup": "Restoring", "v1.2_fonts": "v1 2 fonts"}
    assert described().keys() < knowledge(NOTES).articles.keys()


def test_check_finds_drift_and_a_rebuild_keeps_curated_descriptions(cli, notes):
    index = Path("index.json")
    index.write_text(curated := index.read_text().replace("Restoring", "Curated"))
    assert cli(*BUILD, "--check").code == 0
    Path("notes/articles/v1.2_fonts.md").rename("notes/articles/new.md")
    stale = cli(*BUILD, "--check")
    assert stale.code == 1 and "new has no entry" in stale.err and "v1.2_fonts has no note" in stale.err
    assert index.read_text() == curated
    assert "1 kept, 1 drafted, 1 dropped" in cli(*BUILD).out
    assert described() == {"db/backup": "Curated", "new": "new"}


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        '[{"id": "a"}]',
        json.dumps([{"id": "a", "desc_en": "b"}] * 2),
        '{"format": 2, "memories": 1}',
    ],
)
def test_a_damaged_index_is_refused_and_never_overwritten(cli, notes, text):
    Path("index.json").write_text(text)
    assert cli(*BUILD).code == 2 and Path("index.json").read_text() == text


def test_a_protocol_includes_an_index_and_its_lock_binds_it(cli, notes):
    channel = {"kind": "relevance", "scorer": "lexical", "index": {"include": "index.json"}}
    path = write_protocol(".", arms={"hint": ["pull", channel]}, claims={}, families={})
    assert cli("freeze", path).code == 0
    Path("index.json").write_text(Path("index.json").read_text().replace("Restoring", "Curated"))
    assert "differs from its lock" in cli("run", path).err
