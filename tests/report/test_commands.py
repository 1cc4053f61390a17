"""`harness report`, `harness show`, and the exports for papers."""

import json
import re
from contextlib import closing

import pytest

import verifier
from harness.canonical import now
from harness.deposit import disk
from harness.numerals import number
from harness.report import papers
from harness.report.words import REHEARSAL

pytestmark = pytest.mark.usefixtures("no_figures")


def contents(deposit):
    return {path: path.read_bytes() for path in deposit.root.rglob("*") if path.is_file()}


def test_report_rebuilds_in_place_or_elsewhere(cli, copy, tmp_path):
    before = contents(copy)
    assert cli("report", copy.root, "--out", "elsewhere").code == 0
    assert "inside a deposit" in cli("report", copy.root, "--out", copy.root / "more").err
    assert contents(copy) == before
    assert cli("report", copy.root).code == 0
    assert (copy.root / "report.html").read_bytes() == (tmp_path / "elsewhere/report.html").read_bytes()
    assert not list(copy.root.glob("figures/*")) and verifier.verify(copy.root)["ok"]


def test_report_refuses_a_deposit_that_does_not_verify(cli, copy, tmp_path):
    (copy.data / "cells/bare-r01/grades.json").write_text("{}")
    for options in (), ("--out", "elsewhere"):
        outcome = cli("report", copy.root, *options)
        assert outcome.code == 1 and "does not verify" in outcome.err
    assert not (tmp_path / "elsewhere").exists()


def test_report_keeps_a_signature_valid(cli, copy, monkeypatch):
    copy.signature.parent.mkdir()
    copy.signature.write_text("a signature")
    monkeypatch.setattr("harness.cli.report.verified", lambda _: copy)
    before = contents(copy)
    assert "would break the signature" in cli("report", copy.root).err
    assert contents(copy) == before


def test_a_failed_write_leaves_the_deposit_as_it_was(cli, copy, monkeypatch):
    before, write, failures = contents(copy), disk.write, [OSError(28, "No space left on device")]

    def fails_once(path, data):
        if path.name.startswith("tagmanifest") and failures:
            raise failures.pop()
        write(path, data)

    monkeypatch.setattr(disk, "write", fails_once)
    assert "No space left" in cli("report", copy.root).err
    assert contents(copy) == before


def test_show_prints_grades_and_marks(cli, reported):
    out = cli("show", reported.root, "recommend-r02").out
    assert re.search(rf"tokens +{reported.stored_grades('recommend-r02')['tokens']:,.0f}\n", out)
    assert "» [surfaced by recommend]" in out and "rehearsal" in out
    assert "did you mean" in cli("show", reported.root, "recomend-r02").err


def test_show_reads_an_unfinished_deposit_and_escapes_replies(cli, copy):
    (copy.root / "tagmanifest-sha256.txt").unlink()
    with closing(disk.ChainedLog(copy.launch_log, copy.lock.digest)) as log:
        log.append({"type": "launch", "at": now(), "cell": "bare-r01", "attempt": 2})
    reply = {
        "type": "message",
        "id": 1,
        "role": "assistant",
        "origin": "model",
        "content": "\x1b[2J\ud800\n== Attempt 9",
    }
    (copy.data / "attempts/bare-r01.2").mkdir(parents=True)
    (copy.data / "attempts/bare-r01.2/events.jsonl").write_text(json.dumps(reply) + '\n{"type": "tor')
    out = cli("show", copy.root, "bare-r01").out
    assert re.findall(r"^== Attempt (\d)", out, re.MULTILINE) == ["1", "2"]
    assert r"\x1b[2J\ud800" in out and "open, not graded" in out


@pytest.mark.parametrize("export", [papers.markdown, papers.latex, papers.macros])
def test_exports_have_every_claim_and_say_rehearsal(reported, export):
    text = export(reported)
    assert REHEARSAL in text and "\x1b" not in text
    for claim in reported.results["claims"]:
        assert number(claim["estimate"]).removeprefix("−") in text
        assert f"{claim['status']} (rehearsal)" in text
    assert not re.search(r"(?<!\\)[$<]|(?<!\\)\\frac", text)


def test_a_markdown_row_keeps_its_columns(reported):
    rows = [line for line in papers.markdown(reported).splitlines() if line.startswith("|")]
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in rows] == [10] * 6
