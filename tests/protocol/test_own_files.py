"""Notes, prompts and folders as people save them: read rightly, or refused with the cause."""

import pytest

import harness
from harness.protocol.document import Document
from harness.workloads.notes import knowledge
from tests.support.studies import command, write_protocol

ASKED = {"kind": "questions", "questions": {"a": {"question": "How many?", "answer": 7}}}


def read(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return Document(tmp_path / "mine.yaml").data


def test_a_files_name_gives_one_lock_in_any_locale_and_normal_form(cli, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/caf\xe9.md").write_text("There are 7.")
    path = write_protocol(
        tmp_path,
        workload=ASKED | {"knowledge": {"include": "notes"}},
        measures={"tokens": {"sum": "tokens", "where": {"type": "usage"}}},
        claims={},
    )
    digest = next(line for line in cli("freeze", path).out.splitlines() if "digest" in line)
    (tmp_path / "notes/caf\xe9.md").rename(tmp_path / "notes/cafe\u0301.md")
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert digest in command("harness", "freeze", path, "--replace", env=plain).stdout


def test_a_linked_folder_is_not_silently_left_out(tmp_path):
    for name in ("notes", "more"):
        (tmp_path / name).mkdir()
    (tmp_path / "notes/more").symlink_to(tmp_path / "more")
    with pytest.raises(harness.BadInput, match="more is a link to a folder"):
        read(tmp_path, "notes: {include: notes}")


def test_an_extension_in_capitals_is_still_yaml(tmp_path):
    (tmp_path / "A.YAML").write_text("b: 1")
    assert read(tmp_path, "a: {include: A.YAML}") == {"a": {"b": 1}}


@pytest.mark.parametrize(
    ("text", "remedy"),
    [("```yaml\na: 1\n```", "Markdown fence"), ("a:\n  b:\xa01\n  c: 2", "line 2 has a no-break space")],
)
def test_pasted_yaml_is_explained(tmp_path, text, remedy):
    with pytest.raises(harness.BadInput, match=remedy):
        read(tmp_path, text)


@pytest.mark.parametrize("prompt", ["", "Answer {question}"])
def test_a_prompt_must_ask_the_question(tmp_path, prompt):
    workload = ASKED | {"knowledge": {"a.md": "There are 7."}, "prompt": prompt}
    with pytest.raises(harness.BadInput, match=r"workload\.prompt .* must hold \$question"):
        harness.freeze(write_protocol(tmp_path, workload=workload))


def test_front_matter_may_follow_a_blank_line_and_use_capitals_in_scope():
    article = knowledge({"a.md": "\n---\ncapsule: Flush first\nscope: Rule\n---\nBody."}).articles["a"]
    assert (article.capsule, article.rule, article.body) == ("Flush first", True, "Body.")


def test_two_notes_cannot_share_an_address():
    with pytest.raises(ValueError, match=r"a\.markdown and a\.md would have one address"):
        knowledge({"a.md": "One.", "a.markdown": "Two."})


def test_a_journal_is_in_order_of_time_and_a_doubtful_date_is_refused():
    def journal(*times):
        return knowledge(
            {f"journal/{n}.md": f"---\nlogged: {at}\n---\n." for n, at in enumerate(times)}
        ).journal

    entries = journal("2025-03-01 10:00", "2025-03-01T09:00:00Z", "2025-03-01T11:00:00+05:00")
    assert [entry.name for entry in entries] == ["2", "1", "0"]
    with pytest.raises(ValueError, match="journal/0 was logged at '01/02/2025'"):
        journal("01/02/2025")
