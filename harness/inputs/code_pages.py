"""Text that is not Unicode. Its code page can only be guessed, so whoever uses the guess must say so."""

import re
from collections.abc import Sequence
from typing import Any

_CODE_PAGES = [*(f"cp{n}" for n in (*range(1250, 1259), 874, 932, 949, 950)), "gbk"]


def code_page(data: bytes, words: Sequence[str] = ()) -> str | None:
    """A short file is too little prose to detect well, so expected words count first, then the commonest page."""
    from charset_normalizer import from_bytes

    def merit(reading: Any) -> tuple[int, bool]:
        text = str(reading).casefold()
        # Western words seldom have three accented letters in a row.
        western = "cp1252" in reading.could_be_from_charset and not re.search(rb"[\x80-\xff]{3}", data)
        return sum(word.casefold() in text for word in words), western

    best = max(from_bytes(data, cp_isolation=_CODE_PAGES), key=merit, default=None)
    if best is None:
        return None
    return "cp1252" if "cp1252" in best.could_be_from_charset else best.encoding
