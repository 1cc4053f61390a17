"""Text without its dress: Markdown, LaTeX and quotes. See "Plain text" in docs/format/grading.md."""

import re

from harness.words import fold

_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()\s]*+\)")
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*+)\}\{([^{}]*+)\}")
_COMMAND = re.compile(r"\\(?:boxed|fbox|(?:text|math)[a-z]*+)(?=\{)")
_ESCAPE = re.compile(r"\\(?:[()\[\],;!]|([ _*#%&${}.-]))")
_STARS = re.compile(r"\*+")
_PRODUCT = re.compile(r"[a-z0-9]\*[a-z0-9]")
_MARKS = str.maketrans("", "", "`\"'{}\u2713\u2714\u2705")


def plain(text: str) -> str:
    return undressed(fold(text))


def undressed(line: str) -> str:
    """A line that is folded already, made plain."""
    line = _LINK.sub(r"\1", _unstruck(line))
    if "\\" in line:
        line = _ESCAPE.sub(r"\1", _COMMAND.sub("", _FRACTION.sub(r"\1/\2", line)))
    if line.count("$") % 2 == 0:
        line = line.replace("$", "")
    return " ".join(_STARS.sub(_unless_emphasis, line.translate(_MARKS)).split())


def tidy(text: str) -> str:
    return text.lstrip(" ").rstrip(" .,;!")


def _unstruck(line: str) -> str:
    pieces = line.split("~~")
    unclosed = "~~" + pieces[-1] if len(pieces) % 2 == 0 else ""
    return "".join(pieces[::2]) + unclosed


def _unless_emphasis(stars: re.Match[str]) -> str:
    """Stars that stand alone, as in a cron line, or that multiply, are part of the value."""
    line, (start, end) = stars.string, stars.span()
    before, after = line[start - 1 : start], line[end : end + 1]
    alone = not (before + after).strip()
    return stars[0] if alone or _PRODUCT.fullmatch(before + stars[0] + after) else ""
