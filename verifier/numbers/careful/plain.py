"""Plain text: a line without its Markdown, LaTeX and quotation marks."""

import re

from verifier.numbers.careful.folding import fold
from verifier.values import remembered

_STRUCK = re.compile(r"~~.*?~~", re.DOTALL)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_COMMAND = re.compile(r"\\(?:boxed|fbox|(?:text|math)[a-z]*)(?=\{)")
_ESCAPE = re.compile(r"\\(?:[()\[\],;!]|([ _*#%&${}.-]))")
_MARK = re.compile("[`\"'{}\u2713\u2714\u2705]")
_STARS = re.compile(r"\*+")
_PRODUCT = re.compile(r"[0-9a-z]\*[0-9a-z]")


@remembered
def plain(text: str) -> str:
    return plain_of_folded(fold(text))


def plain_of_folded(line: str) -> str:
    line = _STRUCK.sub("", line)
    line = _LINK.sub(lambda link: link[1], line)
    line = _FRACTION.sub(lambda fraction: f"{fraction[1]}/{fraction[2]}", line)
    line = _COMMAND.sub("", line)
    line = _ESCAPE.sub(lambda escape: escape[1] or "", line)
    if line.count("$") % 2 == 0:
        line = line.replace("$", "")
    line = _MARK.sub("", line)
    line = _STARS.sub(_stars_to_keep, line)
    return " ".join(line.split())


def _stars_to_keep(run: re.Match[str]) -> str:
    """Stars that stand apart, or as in `2*3`, are not emphasis."""
    with_neighbours = run.string[max(run.start() - 1, 0) : run.end() + 1]
    return run[0] if with_neighbours.strip() == run[0] or _PRODUCT.fullmatch(with_neighbours) else ""


def tidy(text: str) -> str:
    return text.lstrip(" ").rstrip(" .,;!")
