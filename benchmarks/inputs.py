"""Whether ten times the questions, files and notes take ten times as long: python -m benchmarks.inputs"""

import csv
import random
import tempfile
from itertools import accumulate
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import BIN, Cost, cost

FILES_IN_A_FOLDER = 25
VOCABULARY = 20_000
LIMITS = {"turns": 20, "tokens": 10_000_000, "characters": 4_000_000}
CONTEXT_WINDOW = 2_000_000
"""These are so high that no text is cut and no cell overflows, which would hide what it costs."""

STUDIES: list[tuple[str, int, dict[str, Any]]] = [
    ("bare, flat, push", 100, {"flat": "flat", "push": "push"}),
    ("bare, pull, push with recommend", 100, {"pull": "pull", "push": ["push", "recommend"]}),
    ("bare, flat inline", 30, {"inline": [{"kind": "flat_file", "delivery": "inline"}]}),
]
"""A label, the smaller size, and the arms beside `bare`. The first has those that `harness init` writes.

In the last, every request holds all the notes, so at 1,000 its logs would take 2 GB.
"""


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


def write_protocol(folder: Path, size: int, arms: dict[str, Any]) -> Path:
    """The protocol that `harness init` writes, on these inputs and arms, with each question asked once."""
    cost(BIN / "harness", "init", "study", "--from", "questions", cwd=folder)
    path = folder / "study.yaml"
    protocol = yaml.safe_load(path.read_text())
    protocol["workload"] |= {
        "questions": {"include": "questions.csv"},
        "knowledge": {"include": "notes"},
        "repository": {"include": "repository"},
    }
    protocol["worker"]["limits"] = LIMITS
    protocol["worker"]["model"]["context_window"] = CONTEXT_WINDOW
    claim = protocol["claims"]["push-beats-bare"]
    protocol["claims"] = {f"{arm}-beats-bare": claim | {"arm": arm} for arm in arms}
    path.write_text(yaml.safe_dump(protocol | {"repetitions": size, "arms": {"bare": "bare"} | arms}))
    return path


def steps(size: int, arms: dict[str, Any]) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder, size)
        protocol = write_protocol(folder, size, arms)
        return {
            "freeze": cost(BIN / "harness", "freeze", protocol, cwd=folder),
            "run": cost(BIN / "harness", "run", protocol, "--no-report", cwd=folder),
        }


def main() -> None:
    print("| Arms | Of each | Step | Smaller | Larger | CPU ratio |\n" + "|---" * 6 + "|")
    for label, size, arms in STUDIES:
        small, large = steps(size, arms), steps(10 * size, arms)
        for step in small:
            sizes, ratio = f"{size:,} and {10 * size:,}", large[step].cpu / small[step].cpu
            print(f"| {label} | {sizes} | {step} | {small[step]} | {large[step]} | {ratio:.1f}× |")


if __name__ == "__main__":
    main()
