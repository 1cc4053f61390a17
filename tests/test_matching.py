"""The one whole-token matcher, under each of the rules that format 1 depends on."""

from dataclasses import replace

import pytest

from harness.matching import ASCII, SPACED_SCRIPTS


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
