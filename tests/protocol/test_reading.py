"""A wrong protocol gets its file, line, field and remedy; a differently saved one reads the same."""

import pytest

import harness
from harness.protocol.explain import read
from harness.protocol.model import Protocol
from tests.support.studies import SMALL

TEXT = SMALL.lstrip()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("repetitions: 4", "repetitons: 4", "repetitons is not a known key; did you mean repetitions?"),
        ("seed: small\n", "seed: small\nseed: large\n", "seed is also set on line 3; keep one"),
        ("repetitions: 4", "repetitions: 010", 'repetitions is "010"; it must be a whole number'),
        ("repetitions: 4", "repetitions: 1:30", 'repetitions is "1:30"; it must be a whole number'),
        ("repetitions: 4", "repetitions: 0", "repetitions is 0; it must be at least 1"),
        ("repetitions: 4", "repetitions: true", "repetitions is true; it must be a whole number"),
        ("repetitions: 4", "repetitions: 90000", "repetitions makes 270,000 cells; the limit is 100,000"),
        ("title: A small study", "title: 1.10", "title is 1.10; it must be text, so put it in quotes"),
        ("title: A small study", "clean_commit: no", 'clean_commit is "no"; write true or false'),
        ("title: A small study", "format: 9", "format is 9; it must be 1 or 2"),
        ("title: A small study", "title: !!python/name:os.system x", "is not supported"),
        ("name: small", "name: ../small", "use only letters, digits, dots, dashes and underscores"),
        (
            "standout: 1}",
            "standout: 0.8}",
            "arms.recommend.1.standout is 0.8; it must be at least 1 (1 turns",
        ),
        ("standout: 1}", "standout: .nan}", 'standout is ".nan"; it must be a number'),
        ("standout: 1}", "stand_out: 1}", "stand_out is not a known key; did you mean standout?"),
        ("push: push", "push: psuh", 'arms.push is "psuh"; that is no preset or channel; did you mean push?'),
        ("kind: recommend", "kind: recomend", "is recomend, which is no channel; did you mean recommend?"),
        ("bare: bare", "bare: {workload: {knowledge: none}}", 'arms.bare.workload.knowledge is "none"'),
        ("arm: recommend", "arm: recomend", "claims.rules-arrive.arm"),
        ("services: 6, ", "", "workload.corpus.services is missing"),
        ("  main: {", "\tmain: {", "indent with spaces"),
    ],
)
def test_a_mistake_is_explained(cli, tmp_path, old, new, message):
    assert old in TEXT
    text = TEXT.replace(old, new, 1)
    (tmp_path / "mine.yaml").write_text(text)
    outcome = cli("freeze", "mine.yaml")
    line = next(
        n for n, (a, b) in enumerate(zip(TEXT.split("\n"), text.split("\n"), strict=False), 1) if a != b
    )
    assert outcome.code == 2
    assert outcome.err.startswith(f"mine.yaml:{line}: ")
    assert message in outcome.err
    assert not (tmp_path / "mine.lock.json").exists()


@pytest.mark.parametrize(
    "content", [b"", b"# nothing\n", b"[1, 2]", b"\xff\x00\xfe", b"a: 1\n---\nb: 2", b"a: \x01"]
)
def test_a_file_that_is_no_protocol_is_refused(cli, tmp_path, content):
    (tmp_path / "mine.yaml").write_bytes(content)
    outcome = cli("freeze", "mine.yaml")
    assert (outcome.code, outcome.err[:10]) == (2, "mine.yaml:")


def protocol_from(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return read(Protocol, tmp_path / "mine.yaml")


def test_yaml_surprises_mean_what_they_say(tmp_path):
    text = TEXT.replace("seed: small\n", "seed: 010\nanalysis: {alpha: 1e-3}\n").replace(
        "A small study", "no"
    )
    protocol = protocol_from(
        tmp_path, text.replace("  bare: bare", "  bare: bare\n  1.10: flat\n  off: flat")
    )
    assert (protocol.seed, protocol.title, protocol.analysis.alpha) == ("010", "no", 0.001)
    assert {"1.10", "off"} < protocol.arms.keys()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: ("# a comment\n---\n" + text.replace("standout: 1}", "standout: 1.0}")).encode(),
        lambda text: text.replace(
            "  bare: bare\n  push: push\n", "  push: [pull, touch]\n  bare: []\n"
        ).encode(),
        lambda text: (text + "attempts: 2\n").encode(),
    ],
)
def test_however_it_was_saved_it_has_one_digest(tmp_path, saved):
    text = TEXT + "question: |\n  Does it help, naïvely?\n  Really?\n"
    (tmp_path / "clean.yaml").write_bytes(text.encode())
    (tmp_path / "other.yaml").write_bytes(saved(text))
    assert saved(text) != text.encode()
    assert (
        harness.freeze(tmp_path / "other.yaml").lock.digest
        == harness.freeze(tmp_path / "clean.yaml").lock.digest
    )


def test_aliases_and_nesting_are_bounded(tmp_path):
    laughs = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    for text in (laughs, "a: &a [*a]", "a: " + "[" * 5000):
        with pytest.raises(harness.BadInput, match=r"200,000 values|nesting is limited"):
            protocol_from(tmp_path, text)


def test_an_error_in_an_included_file_names_that_file(tmp_path):
    (tmp_path / "corpus.yaml").write_text("seed: x\nservices: many\n")
    text = TEXT.replace(
        "{seed: small, services: 6, rules: 6, notes: 8, background: 2}", "{include: corpus.yaml}"
    )
    with pytest.raises(harness.BadInput, match=r'corpus.yaml:2: workload.corpus.services is "many"'):
        protocol_from(tmp_path, text)


@pytest.mark.parametrize("target", ["../private.txt", ".env", "link.txt", "mine.yaml", "absent.txt"])
def test_a_protocol_includes_only_files_beside_it(tmp_path, target):
    folder = tmp_path / "study"
    folder.mkdir()
    (tmp_path / "private.txt").write_text("private")
    (folder / ".env").write_text("private")
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    with pytest.raises(harness.BadInput, match=r"hidden or outside|includes itself|there is no"):
        protocol_from(folder, TEXT + f"question: {{include: {target}}}\n")


def test_factors_cross_arms(tmp_path):
    factors = """
factors:
  window:
    arms: [push]
    levels: {narrow: {workload: {read_window: 500}}, wide: [flat]}
"""
    protocol = protocol_from(tmp_path, TEXT[: TEXT.index("families:")] + factors)
    assert list(protocol.arms) == ["bare", "push-narrow", "push-wide", "recommend"]
    assert protocol.workload_of("push-narrow")["read_window"] == 500
    assert protocol.arms["push-wide"].channels[-1]["kind"] == "flat_file"
    assert protocol.arms["push-wide"].levels == {"arm": "push", "window": "wide"}
    assert Protocol.model_validate(protocol.as_json()).as_json() == protocol.as_json()
