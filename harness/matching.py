"""Finding a value in a text as a whole token: that is, other than inside a longer word."""

import re
from collections.abc import Iterator

# What counts as a character of a word. Format 1 grades, logs and refusals depend on the differences.
ASCII_WORD = re.compile(r"[A-Za-z0-9_-]")
"""For grading, which the verifier must be able to repeat in any language."""
UNICODE_WORD = re.compile(r"[\w-]")
"""For refusing a question whose answer is in plain sight."""
ALPHANUMERIC = re.compile(r"[A-Za-z0-9]")
"""For the audit, which also finds a value in a name such as `old-VALUE_2`."""

_ESCAPES = (r"\n", r"\r", r"\t")


def places(value: str, text: str, word: re.Pattern[str], *, escapes: bool = False) -> Iterator[int]:
    r"""Each index at which the value stands with no `word` character beside it. Letter case counts.

    With `escapes`, a `\n`, `\r` or `\t` that is spelt out, as in JSON, also ends the word before the value.
    """
    start = text.find(value) if value else -1
    while start >= 0:
        joined_before = start > 0 and word.match(text, start - 1)
        after_escape = escapes and text.endswith(_ESCAPES, 0, start)
        if (after_escape or not joined_before) and not word.match(text, start + len(value)):
            yield start
        start = text.find(value, start + 1)


def stands(value: str, text: str, word: re.Pattern[str], *, escapes: bool = False) -> bool:
    return next(places(value, text, word, escapes=escapes), None) is not None
