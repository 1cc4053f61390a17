"""The bulk that fills the window: a repository, generated or the user's, cut into stages."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from harness.draws import Draws

FILES_PER_STAGE = 3
_NOUNS = ("buffer", "cursor", "frame", "header", "lease", "packet", "parser", "queue", "socket", "timer")
_VERBS = ("attach", "close", "decode", "drain", "flush", "merge", "open", "reset", "scan", "split", "wait")
_LINES = (
    "    {a}->{b} = {verb}_{b}({a}, {n});",
    "    if ({a}->{b}_count > {n})\n        return {verb}_{a}({a});",
    "    /* {verb} the {b} before the {a} is used again */",
    "    {a}->flags |= 0x{n:04x};",
    "    while ({verb}_{b}({a}->{b}) < 0)\n        {a}->retries++;",
)


class Piece(NamedTuple):
    """A file, or as much of it as its stage has room for."""

    path: str
    text: str


def generated(deliveries: int, characters: int) -> dict[str, str]:
    """C-like filler with nothing to find in it. It is the same for every seed, so a deposit stores it once."""
    draws, files = Draws("ledger-payload"), {}
    for number in range(deliveries * FILES_PER_STAGE):
        size = (characters + number % FILES_PER_STAGE) // FILES_PER_STAGE
        text = ""
        while len(text) < size:
            text += _function(draws)
        whole = text[: text.rfind("\n", 0, size - 1) + 1]
        path = f"src/{draws.choice(_NOUNS)}/{draws.choice(_VERBS)}_{number:03}.c"
        files[path] = whole.ljust(size - 1) + "\n"
    return files


def _function(draws: Draws) -> str:
    noun = draws.choice(_NOUNS)
    body = (
        draws.choice(_LINES).format(
            a=noun, b=draws.choice(_NOUNS), verb=draws.choice(_VERBS), n=draws.below(4096)
        )
        for _ in range(2 + draws.below(5))
    )
    head = f"int {draws.choice(_VERBS)}_{noun}(struct {noun} *{noun})\n{{"
    return "\n".join([head, *body, "    return 0;\n}\n\n"])


def flattened(tree: Mapping[str, Any], folder: str = "") -> Iterator[tuple[str, Any]]:
    """Each file of some nested folders, by path."""
    for name, entry in sorted(tree.items()):
        if isinstance(entry, dict):
            yield from flattened(entry, f"{folder}{name}/")
        else:
            yield folder + name, entry


def cut(files: Mapping[str, str], deliveries: int, characters: int) -> list[list[Piece]]:
    """The files in order, so many characters a stage. A file that does not fit carries on in the next."""
    stages: list[list[Piece]] = [[]]
    room = characters
    for path, text in files.items():
        at = 0
        while at < len(text):
            if not room:
                if len(stages) == deliveries:
                    return stages
                stages, room = [*stages, []], characters
            stages[-1].append(piece := Piece(path, text[at : at + room]))
            at, room = at + len(piece.text), room - len(piece.text)
    return stages
