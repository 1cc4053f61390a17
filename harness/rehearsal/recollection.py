"""What the reference worker can tell about a staged delivery, from the text that is in front of it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_LINE = re.compile(
    r"^(?:Stage (?P<stage>\d+) of \d+$"
    r"|=== (?P<path>.+) ===$"
    r"|(?:.{0,40}\. )?(?P<sentence>(?P<about>(?:The|Row) [\w -]+ of [\w -]+) is (?P<value>[\w-]+)\.)$"
    r"|(?P<record>Recorded (?P<task>[\w-]+): (?P<decision>.+))$)",
    re.MULTILINE,
)


class Statement(NamedTuple):
    about: str
    value: str
    stage: int
    """The stage that it stood under, or 0 if it has been parted from that."""
    sentence: str


@lru_cache(maxsize=256)
def _read(text: str) -> tuple[list[Statement], list[tuple[int, str]]]:
    statements, files, stage = [], [], 0
    for line in _LINE.finditer(text):
        if line["stage"]:
            stage = int(line["stage"])
        elif line["path"]:
            files.append((stage, line["path"]))
        elif line["record"]:
            statements.append(Statement(line["task"], line["decision"], stage, line["record"]))
        else:
            statements.append(Statement(line["about"].lower(), line["value"], stage, line["sentence"]))
    return statements, files


class Recollection:
    """The latest statement about each thing, and the files that it saw under each stage's heading."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.latest: dict[str, Statement] = {}
        self.files: defaultdict[int, list[str]] = defaultdict(list)
        for statements, files in map(_read, texts):
            for new in statements:
                if new.stage >= self.latest.get(new.about, new).stage:
                    self.latest[new.about] = new
            for stage, path in files:
                self.files[stage].append(path)
        self.files.pop(0, None)

    def value(self, about: str) -> str | None:
        return self.latest[about].value if about in self.latest else None

    def follow(self, start: str, hops: Iterable[str]) -> str | None:
        value: str | None = start
        for hop in hops:
            value = self.value(f"the {hop} of {value}")
        return value

    def stage_of(self, path: str) -> int | None:
        return min((stage for stage, paths in self.files.items() if path in paths), default=None)

    def notes(self, topics: Iterable[str], stages: int) -> list[str]:
        """Lines from which it could learn again what it now knows of some topics."""
        wanted, lines, stage = tuple(topics), [], 0
        for each in sorted(self.latest.values(), key=lambda statement: statement.stage):
            if each.about.startswith(wanted):
                lines += [f"Stage {each.stage} of {stages}"] * (each.stage != stage) + [each.sentence]
                stage = each.stage
        return lines
