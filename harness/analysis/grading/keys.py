"""Which fact a label is about. See "Keys" in docs/format/grading.md."""

import re
from collections.abc import Iterable

from harness.analysis.grading.plain import plain
from harness.words import words

Key = tuple[str, ...]

_RUN = re.compile(r"[0-9]+|[^0-9]+")
_REMARK = re.compile(r" \([^()]*+\) *+\Z")
_FILLERS = frozenset(
    """the my final correct corrected revised updated short so thus therefore here heres is
    actually wait correction sorry""".split()  # noqa: SIM905
)


def key_of(text: str) -> Key:
    runs = (run for word in words(text) for run in _RUN.findall(word))
    return tuple(run.lstrip("0") or "0" if run[0] == "0" else run for run in runs)


class Sought:
    """The keys of a cell's facts."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.by_id = {name: key_of(plain(name)) for name in ids}
        self.keys = set(self.by_id.values()) - {()}
        self._longest = max(map(len, self.keys), default=0)

    def named(self, label: str) -> Key | None:
        """The sought key that a label names, if it names one."""
        if (key := key_of(label)) in self.keys:
            return key
        if (key := key_of(_REMARK.sub("", label))) in self.keys:
            return key
        if key[-1:] == ("is",):
            key = key[:-1]
        for start, word in enumerate(key):
            if len(key) - start <= self._longest and key[start:] in self.keys:
                return key[start:]
            if word not in _FILLERS:
                break
        return None
