"""Keys: which fact, if any, a piece of plain text names."""

import re
from collections.abc import Iterable

from verifier.numbers.careful.folding import runs_of, words_of
from verifier.numbers.careful.plain import plain

Key = tuple[str, ...]

_RUN = re.compile("[0-9]+|[A-Za-z]+")
_REMARK = re.compile(r" \([^()]*\) *\Z")
_LEADING = frozenset(
    words_of("""the my final correct corrected revised updated short so thus therefore here heres is
    actually wait correction sorry""")
)


def key_of(text: str) -> Key:
    return tuple(run.lstrip("0") or "0" for run in runs_of(_RUN, text))


class Sought:
    """The keys of a cell's facts."""

    def __init__(self, fact_ids: Iterable[str]) -> None:
        self.by_id = {fact_id: key_of(plain(fact_id)) for fact_id in fact_ids}
        self.keys = set(self.by_id.values()) - {()}
        self._longest = max(map(len, self.keys), default=0)

    def named_by(self, text: str) -> Key | None:
        if (key := key_of(text)) in self.keys:
            return key
        if remark := _REMARK.search(text):  # 1
            key = key_of(text[: remark.start()])
            if key in self.keys:
                return key
        if key[-1:] == ("is",):  # 2
            key = key[:-1]
            if key in self.keys:
                return key
        for dropped, item in enumerate(key, 1):  # 3
            if item not in _LEADING:
                break
            if len(key) - dropped <= self._longest and key[dropped:] in self.keys:
                return key[dropped:]
        return None
