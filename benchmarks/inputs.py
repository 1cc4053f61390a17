"""Whether ten times the questions, files and notes take ten times as long: python -m benchmarks.inputs"""

import csv
import random
import tempfile
from itertools import accumulate
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import BIN, Cost, cost

SIZES = 100, 1000
TARGET = 12
FILES_IN_A_FOLDER = 25
VOCABULARY = 20_000

STUDIES: dict[str, dict[str, Any]] = {
    "bare, flat, push": {"bare": "bare", "flat": "flat", "push": "push"},
    "bare, pull, push with recommend": {"bare": "bare", "pull": "pull", "push": ["push", "recommend"]},
    "bare, flat inline": {"bare": "bare", "inline": [{"kind": "flat_file", "delivery": "inline"}]},
}
"""The first has the arms that `harness init` writes. In the last, every request holds all the notes."""


class Prose:
    """Made-up words, as unevenly common as those of a language, so that a query matches most notes."""

    def __init__(self) -> None:
        self.random = random.Random(0)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
        made_up = ("".join(self.random.choices(syllables, k=3)) for _ in range(VOCABULARY))
        self._words = ["the", "of", "to", "in", "is", "for", *made_up]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def words(self, count: int) -> str:
        return " ".join(self.random.choices(self._words, cum_weights=self._weights, k=count))

    def page(self, line: str) -> str:
        """Between 1 and 3 kB of lines like this one, with words in its blank."""
        size, text = self.random.randint(1000, 2900), ""
        while len(text) < size:
            text += line.format(self.words(10))
        return text


def write_inputs(folder: Path, size: int) -> None:
    """Each question has a file and a note. One note in four is a rule, which only a ranking can reach."""
    prose, rows = Prose(), [("question", "answer")]
    for number in range(size):
        address = f"package{number // FILES_IN_A_FOLDER}/module{number}"
        subject = prose.words(4)
        answer = f"queue-{number:04}" if number % 2 else str(100_000 + number)
        scope = "scope: rule\n" if number % 4 == 0 else ""
        fact = f"The setting for {subject} is `{answer}`."
        rows.append((f"What is the setting for {subject} in {address}.py?", answer))
        for path, text in (
            (f"repository/{address}.py", prose.page("queue.put(10, '{}')\n")),
            (f"notes/{address}.md", f"---\ncapsule: {fact}\n{scope}---\n{fact}\n" + prose.page("{}.\n")),
        ):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
    with (folder / "questions.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def write_protocol(folder: Path, name: str, size: int, arms: dict[str, Any]) -> Path:
    """The protocol that `harness init` writes, on these inputs and arms, with each question asked once."""
    cost(BIN / "harness", "init", name, "--from", "questions", cwd=folder)
    path = folder / f"{name}.yaml"
    protocol = yaml.safe_load(path.read_text())
    for option, included in (("questions", "questions.csv"), ("knowledge", "notes"), ("repository",) * 2):
        protocol["workload"][option] = {"include": included}
    claim = protocol["claims"]["push-beats-bare"]
    claims = {f"{arm}-beats-bare": claim | {"arm": arm} for arm in arms if arm != "bare"}
    path.write_text(yaml.safe_dump(protocol | {"repetitions": size, "arms": arms, "claims": claims}))
    return path


def steps(folder: Path, size: int) -> dict[tuple[str, str], Cost]:
    write_inputs(folder, size)
    costs = {}
    for number, (label, arms) in enumerate(STUDIES.items()):
        protocol = write_protocol(folder, f"study-{number}", size, arms)
        costs[label, "freeze"] = cost(BIN / "harness", "freeze", protocol, cwd=folder)
        costs[label, "run"] = cost(BIN / "harness", "run", protocol, "--no-report", cwd=folder)
    return costs


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (steps(Path(scratch, str(size)), size) for size in SIZES)
    print(f"| Arms | Step | {SIZES[0]:,} of each | {SIZES[1]:,} of each | CPU ratio (target {TARGET}×) |")
    print("|---" * 5 + "|")
    for (label, step), before in small.items():
        after = large[label, step]
        print(f"| {label} | {step} | {before} | {after} | {after.cpu / before.cpu:.1f}× |")


if __name__ == "__main__":
    main()
