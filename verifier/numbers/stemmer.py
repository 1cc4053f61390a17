"""Porter's suffix stripping (1980), with the seven departures that docs/format/measures.md numbers under "F1".

The steps have the paper's names. In each, only the longest suffix that the word ends in is tried.
"""

from collections.abc import Iterable

_FIXED_STEMS = {  # Departure 1.
    **{word: word for word in ("sky", "news", "howe", "proceed", "exceed", "succeed")},
    **{word + plural: word for word in ("inning", "outing", "canning") for plural in ("", "s")},
    "skies": "sky",
    "dying": "die",
    "lying": "lie",
    "tying": "tie",
}
_STEP_2 = {
    "ational": "ate",
    "tional": "tion",
    "enci": "ence",
    "anci": "ance",
    "izer": "ize",
    "bli": "ble",  # Departure 7, in place of the paper's `abli`.
    "alli": "al",
    "entli": "ent",
    "eli": "e",
    "ousli": "ous",
    "ization": "ize",
    "ation": "ate",
    "ator": "ate",
    "alism": "al",
    "iveness": "ive",
    "fulness": "ful",
    "ousness": "ous",
    "aliti": "al",
    "iviti": "ive",
    "biliti": "ble",
    "fulli": "ful",  # Departure 7.
}
_STEP_3 = {"icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ful": "", "ness": ""}
_STEP_4 = (
    *("al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment"),
    *("ent", "ion", "ou", "ism", "ate", "iti", "ous", "ive", "ize"),
)


def stem(word: str) -> str:
    """The stem of a word that is in lower case."""
    if word in _FIXED_STEMS:
        return _FIXED_STEMS[word]
    if len(word) <= 2:  # Departure 2.
        return word
    for step in (_step_1a, _step_1b, _step_1c, _step_2, _step_3, _step_4, _step_5a, _step_5b):
        word = step(word)
    return word


def _shape(word: str) -> str:
    """A `v` for each vowel and a `c` for each other character. A `y` is a vowel after a consonant."""
    shape: list[str] = []
    for letter in word:
        is_vowel = letter in "aeiou" or (letter == "y" and shape[-1:] == ["c"])
        shape.append("v" if is_vowel else "c")
    return "".join(shape)


def _measure(word: str) -> int:
    """The paper's m: how often a consonant follows a vowel."""
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    """The paper's *o."""
    shape = _shape(word)
    if shape == "vc":  # Departure 5.
        return True
    return shape.endswith("cvc") and word[-1] not in "wxy"


def _split(word: str, suffixes: Iterable[str]) -> tuple[str, str]:
    """What comes before the longest of the suffixes that ends the word, and that suffix, which may be empty."""
    suffix = max(filter(word.endswith, suffixes), key=len, default="")
    return word.removesuffix(suffix), suffix


def _replace_suffix(word: str, replacements: dict[str, str]) -> str:
    base, suffix = _split(word, replacements)
    return base + replacements[suffix] if suffix and _measure(base) > 0 else word


def _after_ie(base: str) -> str:
    """What `ies` and `ied` leave, by departures 3 and 4: `ties` gives `tie`, and `tried` gives `tri`."""
    return base + ("ie" if len(base) == 1 else "i")


def _step_1a(word: str) -> str:
    base, suffix = _split(word, ("sses", "ies", "ss", "s"))
    if suffix == "ies":
        return _after_ie(base)
    return base + "ss" if suffix in ("sses", "ss") else base


def _step_1b(word: str) -> str:
    base, suffix = _split(word, ("ied", "eed", "ed", "ing"))
    if suffix == "ied":
        return _after_ie(base)
    if suffix == "eed":
        return base + "ee" if _measure(base) > 0 else word
    if not suffix or "v" not in _shape(base):
        return word
    if base.endswith(("at", "bl", "iz")):
        return base + "e"
    if base.endswith(base[-1] * 2) and _shape(base).endswith("c"):
        return base if base[-1] in "lsz" else base[:-1]
    return base + "e" if _measure(base) == 1 and _ends_short(base) else base


def _step_1c(word: str) -> str:
    if len(word) > 2 and word.endswith("y") and _shape(word[:-1]).endswith("c"):  # Departure 6.
        return word[:-1] + "i"
    return word


def _step_2(word: str) -> str:
    if word.endswith("logi"):  # Departure 7.
        return word[:-1] if _measure(word.removesuffix("ogi")) > 0 else word
    replaced = _replace_suffix(word, _STEP_2)
    if word.endswith("alli"):  # Departure 7.
        return _replace_suffix(replaced, _STEP_2)
    return replaced


def _step_3(word: str) -> str:
    return _replace_suffix(word, _STEP_3)


def _step_4(word: str) -> str:
    base, suffix = _split(word, _STEP_4)
    if suffix == "ion" and not base.endswith(("s", "t")):
        return word
    return base if _measure(base) > 1 else word


def _step_5a(word: str) -> str:
    base = word.removesuffix("e")
    measure = _measure(base)
    return base if measure > 1 or (measure == 1 and not _ends_short(base)) else word


def _step_5b(word: str) -> str:
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word
