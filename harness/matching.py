"""Finding a value in a text as a whole token: that is, other than inside a longer word."""

import re
import string
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from harness.words import UNSPACED, fold, is_letter

_ESCAPES = (r"\n", r"\r", r"\t")
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


@dataclass(frozen=True)
class Matcher:
    """Its methods take texts that have been through its `fold`."""

    fold: Callable[[str], str]
    is_letter: Callable[[str], bool]
    joiners: str = "_-"
    """What else makes a word longer."""
    unspaced: bool = False
    """Whether a word may end anywhere in a script that has no spaces."""
    escapes: bool = False
    r"""Whether a `\n`, `\r` or `\t` that is spelt out, as in JSON, ends the word before the value."""

    def places(self, value: str, text: str) -> Iterator[int]:
        start = text.find(value) if value else -1
        while start >= 0:
            end = start + len(value)
            after_escape = self.escapes and text.endswith(_ESCAPES, 0, start)
            begins = after_escape or not self._joins(text[start - 1 : start], value[0])
            if begins and not self._joins(text[end : end + 1], value[-1]):
                yield start
            start = text.find(value, start + 1)

    def stands(self, value: str, text: str) -> bool:
        return next(self.places(value, text), None) is not None

    def stands_after(self, scope: str, within: int, value: str, text: str) -> bool:
        """Whether the value stands somewhere with its scope wholly within so many characters before it."""
        scopes = list(self.places(scope, text))
        for place in self.places(value, text):
            first = bisect_left(scopes, place - within)
            if first < len(scopes) and scopes[first] + len(scope) <= place:
                return True
        return False

    def words(self, text: str) -> set[str]:
        """Its runs of letters. Where a word may end anywhere, each letter is one."""
        spaced = {}
        for character in set(text):
            if not self.is_letter(character):
                spaced[ord(character)] = " "
            elif self.unspaced and UNSPACED.match(character):
                spaced[ord(character)] = f" {character} "
        return set(text.translate(spaced).split())

    def _joins(self, neighbour: str, own: str) -> bool:
        if not neighbour or (self.unspaced and UNSPACED.search(neighbour + own)):
            return False
        return neighbour in self.joiners or self.is_letter(neighbour)


class WordIndex:
    """Narrows the search for many values in many texts: a value stands only in a text that has all its words."""

    def __init__(self, matcher: Matcher, texts: Iterable[tuple[str, str]]) -> None:
        """Each text comes after its name, and has been through the matcher's `fold`."""
        self._matcher = matcher
        self._names: list[str] = []
        self._holders: dict[str, list[str]] = defaultdict(list)
        for name, text in texts:
            self._names.append(name)
            words = matcher.words(text)
            if matcher.escapes and _ESCAPE.search(text):
                words |= matcher.words(_ESCAPE.sub(" ", text))
            for word in words:
                self._holders[word].append(name)

    def candidates(self, value: str) -> Sequence[str]:
        """The names of the texts that have the value's rarest word, in the order given."""
        holders = (self._holders.get(word, []) for word in self._matcher.words(value))
        return min(holders, key=len, default=self._names)


def ascii_lower(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_LOWER)


ANY_SCRIPT = Matcher(fold, is_letter, unspaced=True)

# Format 1's grades, logs and refusals depend on these two.
ASCII = Matcher(ascii_lower, frozenset(string.ascii_letters + string.digits).__contains__)
SPACED_SCRIPTS = Matcher(str.lower, str.isalnum)
