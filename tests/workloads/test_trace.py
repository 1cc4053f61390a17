import pytest

import harness
from harness.workloads.notes import knowledge
from tests.support.studies import events, run_small, write_protocol
from verifier import verify

NOTES = {
    "articles/src/cache.md": "---\ncapsule: Flush before resizing\nupdated: 2025-03-01\nowner: x\n---\nBody.\n",
    "articles/locks.md": "---\nscope: rule\n---\n# Locks\n\nNever hold a mutex across await.\n",
    "journal/2025-02-01-outage.md": "---\nsubject: [src/cache]\nlogged: 2025-02-01T09:00:00Z\n---\nIt fell over.",
}


def test_notes_become_articles_a_journal_and_a_document():
    known = knowledge(NOTES)
    assert {a.address: (a.capsule, a.updated, a.rule) for a in known.articles.values()} == {
        "locks": ("Never hold a mutex across await.", "2025-01-01", True),
        "src/cache": ("Flush before resizing", "2025-03-01", False),
    }
    assert [(entry.subjects, entry.body) for entry in known.journal] == [(("src/cache",), "It fell over.")]
    assert "## src/cache\nFlush before resizing\n\nBody.\n" in known.document
    assert list(knowledge({"journal/a.md": "x", "b.md": "y", "c.txt": "z"}).articles) == ["b", "journal/a"]


def test_a_users_trace_runs_over_their_store_with_no_model(tmp_path):
    for path, text in NOTES.items():
        (tmp_path / "notes" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "notes" / path).write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    turns = [
        {"prompt": "Speed it up.", "calls": [{"name": "Read", "arguments": {"file_path": "src/cache.py"}}]},
        {"calls": [{"name": "Grep", "arguments": {"pattern": "mutex"}}]},
    ]
    deposit = run_small(
        tmp_path,
        workload={"kind": "trace", "store": {"include": "notes"}, "turns": turns, "files": ["src/cache.py"]},
        arms={"all": ["touch", "recommend"]},
        repetitions=1,
        claims={},
    )
    surfaced = [(event["channel"], event["address"]) for event in events(deposit, "all-r01", "surfacing")]
    assert surfaced == [("touch", "src/cache"), ("recommend", "locks")]
    assert not events(deposit, "all-r01", "usage")
    assert verify(deposit.root)["problems"] == []


def test_broken_front_matter_names_its_file_where_notes_must_be_markdown(tmp_path):
    workload = {"kind": "trace", "folders": "markdown", "store": {"a.md": "---\ncapsule: a: b\n---\n"}}
    with pytest.raises(harness.BadInput, match=r"the front matter of a\.md"):
        harness.freeze(write_protocol(tmp_path, workload=workload))
