"""The one whole-token matcher, under each of the rules that format 1 depends on."""

from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from harness.matching import ANY_SCRIPT, ASCII, SPACED_SCRIPTS, WordIndex


@pytest.mark.parametrize(
    ("text", "graded", "refused", "audited"),
    [
        ("key", True, True, True),
        ("a (key).", True, True, True),
        ("keys", False, False, False),
        ("monkey", False, False, False),
        ("old-key_2", False, False, True),
        ("ékey", True, False, True),
        (r"line\nkey", False, False, True),
    ],
)
def test_what_ends_a_word(text, graded, refused, audited):
    assert ASCII.stands("key", text) == graded
    assert SPACED_SCRIPTS.stands("key", text) == refused
    assert replace(ASCII, joiners="", escapes=True).stands("key", text) == audited


def test_places_may_overlap_and_an_empty_value_has_none():
    assert list(ASCII.places("a a", "a a a aa")) == [0, 2]
    assert list(ASCII.places("", "a . b")) == []


MATCHERS = [ASCII, SPACED_SCRIPTS, ANY_SCRIPT]
MATCHERS += [replace(each, joiners="", escapes=True) for each in (ASCII, ANY_SCRIPT)]
PIECES = st.lists(st.sampled_from([*"an7é\u0301ж數據\u0e31・ _-.\\", r"\n"]), max_size=4).map("".join)


@pytest.mark.parametrize("matcher", MATCHERS)
@given(PIECES, PIECES, PIECES)
@example(r"\n", r"a\na", "")
@example("數", "a7", "據")
@example("a", "數", "據")
@example("é", "a", "ж")
def test_an_index_never_hides_a_value_that_stands(matcher, before, value, after):
    text = before + value + after
    if matcher.stands(value, text):
        assert "file" in WordIndex(matcher, [("file", text)]).candidates(value)


def test_an_index_leaves_the_texts_that_have_the_rarest_word():
    index = WordIndex(ANY_SCRIPT, [("a", "queue 7"), ("b", "queue-12"), ("c", "queue 127"), ("d", "12.")])
    assert index.candidates("queue-12") == ["b", "d"]
    assert index.candidates("queue-13") == []
