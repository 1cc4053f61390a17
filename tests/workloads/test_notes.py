"""A folder of notes, and a repository, as people keep them."""

import pytest

import harness
from harness.runner import freezing
from harness.workloads.notes import knowledge
from tests.support.questions import questions_protocol
from tests.support.studies import mean

ATTACHMENTS = {
    "scan.pdf": b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n1 0 obj\n",
    "plain.pdf": b"%PDF-1.1\n1 0 obj\n",
    "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "clip.mp4": b"\0\0\0\x18ftypmp42\xff\xfe\xfd\xfc",
}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)


def as_kept(files):
    return knowledge(files, as_kept=True)


def test_a_vault_scores_as_the_tidy_folder_does_and_plan_accounts_for_every_file(cli, tmp_path):
    cli("init", "mine", "--from", "questions")
    cli("freeze", "mine")
    tidy = harness.run("mine", "tidy", report=False)
    library = tmp_path / "mine/corpora/library"
    notes = (library / "notes").rename(library / "articles")
    for note, suffix in zip(
        sorted(notes.rglob("*.md")), [".txt", ".MD", ".mdx", ".rst", ".markdown"], strict=False
    ):
        note.write_text(note.read_text().replace("---\n", "---\ncreated: {{date}}\n", 1))
        note.rename(note.with_suffix(suffix))
    own = {
        "README.md": "Our vault.",
        "journal/2025-03-01.md": "Met.",
        "Без названия 1.md": "",
        "a.canvas": "{}",
    }
    write(library / "notes", own | ATTACHMENTS | {".obsidian/app.json": "{}"})
    notes.rename(library / "notes/articles")
    write(library / "repository", ATTACHMENTS | {"old.txt": "Un café très noir".encode("cp1252")})
    plan = cli("plan", "mine").out
    for line in (
        "knowledge: read 8 notes and 1 journal entries from mine/corpora/library/notes.",
        "Left out 1 (empty): Без названия 1.md.",
        "Left out 1 (hidden or generated): .obsidian.",
        "Left out 3 (not text): clip.mp4, logo.png, scan.pdf.",
        "Left out 2 (not a kind of note): a.canvas, plain.pdf.",
        "repository: read 7 files",
        "Left out 4 (not text)",
        "Guessed the encoding of 1 (cp1252): old.txt.",
        "touch can reach 6 of 8 notes",
    ):
        assert line in plan
    workload = harness.freeze("mine", replace=True).lock.protocol.workload
    assert workload["repository"]["old.txt"] == "Un café très noir"
    assert len(workload["knowledge"]) == 9
    assert (
        mean(harness.run("mine", "kept", report=False), "push", "correct")
        == mean(tidy, "push", "correct")
        > 0.5
    )


def test_format_1_reads_a_folder_as_it_did_and_says_what_it_drops(cli, tmp_path):
    write(
        tmp_path / "notes", {"README.md": "Ours.", "articles/a.md": "A.", "articles/b.txt": "B.", "e.md": ""}
    )
    write(tmp_path / "notes", ATTACHMENTS)
    options = {"questions": {"a": {"question": "Which?", "answer": 7}}, "knowledge": {"include": "notes"}}
    path = questions_protocol(tmp_path, options, format=1)
    study = freezing.load(path)[0]
    assert list(study.instance("bare", 1).knowledge.articles) == ["README", "articles/a", "e"]
    assert {"articles/b.txt", "plain.pdf"} < study.protocol.workload["knowledge"].keys()
    assert "Left out 2 (not Markdown): articles/b.txt, plain.pdf." in cli("plan", path).out


def test_only_notes_reach_the_lock_and_count_toward_the_limit(tmp_path):
    write(tmp_path / "notes", {"a.md": "Cafe\u0301."})
    with (tmp_path / "notes/film.mov").open("wb") as film:
        film.truncate(2**27)
    options = {"questions": {"a": {"question": "Which?", "answer": 7}}, "knowledge": {"include": "notes"}}
    assert freezing.parse(questions_protocol(tmp_path, options))[0].workload["knowledge"] == {"a.md": "Café."}


@pytest.mark.parametrize(
    ("paths", "addresses", "entries"),
    [
        ("Articles/a.md Journal/b.md templates/c.md index.md", "a templates/c index", "b"),
        ("README.md articles/a.md articles/README.md", "README.md a README", ""),
        ("journal/b.md", "", "b"),
        ("journal/b.md src/a.md", "journal/b src/a", ""),
        ("articles/models.md shop/views.md", "articles/models shop/views", ""),
        ("a.txt a.md v1.2.RST 会議/größe.md", "a.txt a v1.2 会議/größe", ""),
    ],
)
def test_each_note_gets_an_address(paths, addresses, entries):
    known = as_kept({path: path for path in paths.split()})
    names = {each.body: each.address for each in known.articles.values()}
    assert [names[path] for path in paths.split() if path in names] == addresses.split()
    assert [entry.name for entry in known.journal] == entries.split()


@pytest.mark.parametrize(
    ("text", "capsule"),
    [
        ("---\ncreated: {{date}}\ntags: [a, #b\ncapsule: Flush first\n---\nBody.", "Flush first"),
        ("---\nCapsule: Note: flush first\nupdated: [1, 2]\n---\nBody.", "Note: flush first"),
        ("---\ncapsule: Issue #42 is open\n---\nBody.", "Issue #42 is open"),
        ("---\ncapsule: Flush first  # Checked\n---\nBody.", "Flush first"),
        ("---\ncapsule: >\n  Flush\n\n  first\nother: [\n---\nBody.", "Flush first"),
        ("---\ncapsule: '{{summary}}'\nscope: {a: b}\n---\nBody.", "Body."),
        ('+++\ncapsule = "Flush first"\n+++\nBody.', "Flush first"),
        ("---\nJust a rule above\n---\nBody.", "Body."),
        ("=====\nTitle\n=====\n\n.. index:: a\n\nBody.", "Body."),
        ("import Tabs from './tabs'\n\n# Title\n![logo](a.png)\nBody.", "Body."),
    ],
)
def test_front_matter_and_markup_do_not_spoil_a_note(text, capsule):
    article = as_kept({"a.md": text}).articles["a"]
    assert article.capsule == capsule
    assert article.body.endswith("Body.") and "capsule" not in article.body.lower()


@pytest.mark.parametrize(
    ("scope", "rule"), [("Rule", True), ("rule.", True), ("\uff52\uff55\uff4c\uff45", True), ("asset", False)]
)
def test_a_rule_is_one_however_its_scope_was_typed(scope, rule):
    assert as_kept({"a.md": f"---\nscope: {scope}\n---\nBody."}).articles["a"].rule == rule


def test_of_two_names_that_look_the_same_one_is_said_to_be_left_out(cli, tmp_path):
    write(tmp_path / "notes", {"cafe\u0301.md": "Apart.", "caf\u00e9.md": "Joined."})
    if len(list((tmp_path / "notes").iterdir())) == 1:
        pytest.skip("this file system takes them for one name")
    options = {"questions": {"a": {"question": "Which?", "answer": 7}}, "knowledge": {"include": "notes"}}
    path = questions_protocol(tmp_path, options)
    assert "Left out 1 (named as another file is" in cli("plan", path).out
    assert freezing.parse(path)[0].workload["knowledge"] == {"café.md": "Joined."}


def test_prose_between_rules_stays_in_the_body():
    assert "is 7" in as_kept({"a.md": "---\nThe limit is 7\n---\nBody."}).articles["a"].body


def test_an_entry_is_dated_by_its_front_matter_or_else_its_name():
    files = {
        "journal/a.md": "---\nlogged: 2025-03-02\nsubject:\n- x\n- y\n---\nA.",
        "journal/2025-03-03 call.md": "---\nlogged: {{date}}\n---\nB.",
        "journal/2025-03-01.md": "C.",
    }
    assert [(entry.body, entry.subjects) for entry in as_kept(files).journal] == [
        ("C.", ()),
        ("A.", ("x", "y")),
        ("B.", ()),
    ]
