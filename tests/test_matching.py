"""The one whole-token matcher, under each of the rules that format 1 depends on."""

import pytest

from harness.matching import ALPHANUMERIC, ASCII_WORD, UNICODE_WORD, places, stands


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
    assert stands("key", text, ASCII_WORD) == graded
    assert stands("key", text, UNICODE_WORD) == refused
    assert stands("key", text, ALPHANUMERIC, escapes=True) == audited


def test_places_may_overlap_and_an_empty_value_has_none():
    assert list(places("a a", "a a a aa", ASCII_WORD)) == [0, 2]
    assert list(places("", "a . b", ASCII_WORD)) == []
