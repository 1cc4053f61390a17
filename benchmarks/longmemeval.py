"""What a dataset of LongMemEval-S's shape and size costs: python -m benchmarks.longmemeval"""

import json
import random
import re
import tempfile
from pathlib import Path

from benchmarks.measure import BIN, cost

QUESTIONS, SESSIONS, TURNS, WORDS = 500, 48, 10, 137
"""A history comes to about 460,000 characters, or 115,000 tokens."""
TYPES = {
    "multi-session": 133,
    "temporal-reasoning": 133,
    "knowledge-update": 78,
    "single-session-user": 70,
    "single-session-assistant": 56,
    "single-session-preference": 30,
}
TELLING_IDS = re.compile(rb"answer_\d|filler_\d|has_answer|_abs")


def record(number: int, kind: str, draws: random.Random, vocabulary: list[str]) -> dict[str, object]:
    sessions: list[list[dict[str, object]]] = [
        [
            {"role": ("user", "assistant")[turn % 2], "content": " ".join(draws.choices(vocabulary, k=WORDS))}
            for turn in range(TURNS)
        ]
        for _ in range(SESSIONS)
    ]
    names, told = [f"filler_{number}_{each}" for each in range(SESSIONS)], draws.randrange(SESSIONS)
    names[told], answer = f"answer_{number}", draws.choice(vocabulary)
    sessions[told][0] = {"role": "user", "content": f"I named my parrot {answer}.", "has_answer": True}
    return {
        "question_id": f"q{number}" + "_abs" * (number % 17 == 0),
        "question_type": kind,
        "question": "What have I named my parrot?",
        "question_date": "2023/12/30 (Sat) 09:00",
        "answer": answer,
        "answer_session_ids": [names[told]],
        "haystack_session_ids": names,
        "haystack_dates": [
            f"2023/{1 + each // 5:02}/{1 + each % 5:02} (Mon) 12:00" for each in range(SESSIONS)
        ],
        "haystack_sessions": sessions,
    }


def generate(path: Path) -> None:
    draws = random.Random(0)
    vocabulary = ["".join(draws.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(20_000)]
    kinds = [kind for kind, count in TYPES.items() for _ in range(count)][:QUESTIONS]
    with path.open("w", encoding="utf-8") as file:
        for number, kind in enumerate(kinds):
            file.write("[,"[number > 0] + json.dumps(record(number, kind, draws, vocabulary)))
        file.write("]")


def megabytes(*paths: Path) -> str:
    return f"{sum(path.stat().st_size for path in paths if path.is_file()) / 1e6:,.1f} MB"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, harness = Path(scratch), BIN / "harness"
        generate(data := folder / "data.json")
        steps = {
            "init": (harness, "init", "large", "--from", "longmemeval", "--data", data),
            "freeze": (harness, "freeze", "large"),
            "run": (harness, "run", "large", "--out", "deposit"),
            "verify": (BIN / "verify", "deposit"),
        }
        print(f"{QUESTIONS} questions in {megabytes(data)}\n\n| Step | Cost |\n|---|---|")
        for step, command in steps.items():
            print(f"| `{step}` | {cost(*command, cwd=folder)} |", flush=True)
        deposit = folder / "deposit"
        print(f"\nLock: {megabytes(folder / 'large.lock.json')}. Deposit: {megabytes(*deposit.rglob('*'))}.")
        shown = [*deposit.glob("data/cells/*/events.jsonl"), *deposit.glob("data/corpus/*/*.txt")]
        leaks = sum(bool(TELLING_IDS.search(path.read_bytes())) for path in shown)
        print(
            f"Of {len(shown):,} logs and histories, {leaks} hold an id that tells of the evidence or the answer."
        )


if __name__ == "__main__":
    main()
