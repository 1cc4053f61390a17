"""What the diligent worker takes from a text, and how it writes the most important of it down again."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

Key = tuple[str, str]
"""A kind of fact and its subject, such as `("checksum", "lv-12ab34")` or `("table lv-56cd78", "07")`."""

FIRST_FILE, LAST_FILE, FIRST_STAGE = "first file", "last file", "first stage"
CODE_WORD, TASK, RECORD = "code word", "task", "record"
NO_FILES = "none"
_LINE = re.compile(
    r"^(?:(?P<heading>Stage|As of stage) (?P<stage>\d+)(?: of \d+)?$"
    r"|=== (?P<path>.+) ===$"
    r"|(?:An earlier entry was wrong\. )?(?:The (?P<kind>[a-z ]+) of (?:stage )?(?P<subject>[\w-]+)"
    r"|Row (?P<row>\d+) of (?P<table>[\w -]+)) is (?P<value>[\w-]+)\.$"
    r"|Task (?P<task>[\w-]+): follow (?P<anchor>\S+)(?P<hops>.*)"
    r"|Recorded (?P<recorded>[\w-]+): (?P<decision>.+)"
    r"|(?P<noted>[a-z][\w -]+):\t(?P<pairs>.+)"
    r"|(?P<question>probe-[\d-]+: [A-Z])"
    r"|(?P<turn>\[assistant\])$)",
    re.MULTILINE,
)


class Fact(NamedTuple):
    value: str
    stage: int
    """The stage that stated it, or 0 if it has been parted from that."""


Facts = dict[Key, Fact]


class Reading(NamedTuple):
    facts: Facts
    stage: int
    """The stage under which the text breaks off."""


@lru_cache(maxsize=512)
def read(text: str, stage: int = 0) -> Reading:
    """The facts in a stage, in notes or in a page of a fold. `stage` is the one under which the text begins."""
    facts: Facts = {}
    is_opening = False

    def learn(kind: str, subject: object, value: str) -> None:
        _keep_newer(facts, (kind, str(subject)), Fact(value, stage))

    for line in _LINE.finditer(text):
        if line["value"]:
            learn(line["kind"] or line["table"], line["subject"] or line["row"], line["value"])
        elif line["heading"] or line["turn"]:
            stage, is_opening = int(line["stage"] or 0), line["heading"] == "Stage"
        elif line["path"] and stage:
            if is_opening:
                learn(FIRST_FILE, stage, line["path"])
            learn(LAST_FILE, stage, line["path"])
            learn(FIRST_STAGE, line["path"], str(stage))
            is_opening = False
        elif line["question"] and is_opening:
            learn(LAST_FILE, stage, NO_FILES)
        elif line["task"]:
            learn(TASK, line["task"], " ".join([line["anchor"], *re.findall(r"to its (\w+)", line["hops"])]))
        elif line["recorded"]:
            learn(RECORD, line["recorded"], line["decision"])
        elif line["noted"]:
            for subject, value in re.findall(r"([^\t=]+)=([^\t]+)", line["pairs"]):
                learn(line["noted"], subject, value)
    return Reading(facts, stage)


def merged(sources: Iterable[Facts]) -> Facts:
    facts: Facts = {}
    for source in sources:
        clashes = {key: facts[key] for key in facts.keys() & source.keys()}
        facts |= source
        for key, earlier in clashes.items():
            facts[key] = earlier
            _keep_newer(facts, key, source[key])
    return facts


def _keep_newer(facts: Facts, key: Key, new: Fact) -> None:
    """A later statement replaces an earlier one, but a file's first stage is the earliest that it is seen in."""
    old = facts.get(key, new)
    if (new.value.zfill(9) <= old.value.zfill(9)) if key[0] == FIRST_STAGE else (new.stage >= old.stage):
        facts[key] = new


def written(facts: Mapping[Key, Fact]) -> str:
    """A line for each kind, with `subject=value` for each fact."""
    kinds = defaultdict(list)
    for (kind, subject), fact in facts.items():
        kinds[kind].append(f"{subject}={fact.value}")
    return "\n".join("\t".join([f"{kind}:", *pairs]) for kind, pairs in kinds.items())


def written_with_stages(facts: Facts) -> str:
    stages = sorted({fact.stage for fact in facts.values()})
    groups = ({key: fact for key, fact in facts.items() if fact.stage == stage} for stage in stages)
    return "\n".join(
        f"As of stage {stage}\n{written(group)}" for stage, group in zip(stages, groups, strict=True)
    )


def most_important(facts: Facts, room: int, backwards: bool) -> Facts:
    """As many as can be written in so many characters.

    Its own work and the code words come first, and file names last, since the repository has those. Nothing tells
    the other statements apart, so it draws lots: the same ones each time, and one for a whole chain of links.
    """
    stated_by = {fact.value: key for key, fact in facts.items() if key[0] not in (TASK, RECORD)}

    def rank(key: Key) -> tuple[int, int]:
        if key[0] in (TASK, RECORD, CODE_WORD) or facts[key].value == NO_FILES:
            return 0, 0
        if key[0] in (FIRST_FILE, LAST_FILE, FIRST_STAGE):
            return 2, 0
        followed = set()
        while key[1] in stated_by and not key[1].isdecimal() and key not in followed:
            followed.add(key)
            key = stated_by[key[1]]
        lot = zlib.crc32(" ".join(key).encode())
        return 1, -lot if backwards else lot

    kept: Facts = {}
    kinds: set[str] = set()
    for kind, subject in sorted(facts, key=rank):
        room -= len(f"\t{subject}={facts[kind, subject].value}".encode()) + (
            0 if kind in kinds else len(kind) + 2
        )
        if room < 0:
            break
        kept[kind, subject] = facts[kind, subject]
        kinds.add(kind)
    return kept
