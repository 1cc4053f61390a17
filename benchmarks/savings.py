"""What shared ingests, prompt caching and early stopping save: python -m benchmarks.savings

The server is the tests' stand-in for Anthropic, and the reference worker writes its replies. So these are counts of
what the harness sends, and not evidence about any model.
"""

import hashlib
import json
import os
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

import yaml
from openai import OpenAI

import harness
from benchmarks.measure import BIN, cost
from harness.deposit.folder import Deposit
from harness.session.model import Usage
from tests.runner.rig import reference
from tests.support.servers import says, serve

HISTORIES, SESSIONS, TURNS, QUESTIONS = 10, 20, 30, 15
SHORTEST_CACHED, LOOK_BACK = 1024, 20
"""Anthropic caches no prefix of fewer tokens, and looks for one at most so many blocks before a mark."""
PRICES = {"input": 1.0, "cached": 0.1, "cache_write": 1.25, "output": 5.0}


class Summaries(harness.MemorySystem):
    """A memory system that has a model read each session once."""

    def version(self) -> str:
        return "1"

    def ingest(self, documents: Any) -> None:
        base_url, key = self.connect()
        chat, notes = OpenAI(base_url=base_url, api_key=key).chat.completions, []
        for _, session in groupby(documents, lambda document: document.session):
            text = "Summarise:\n" + "\n".join(document.text for document in session)
            reply = chat.create(model="any", messages=[{"role": "user", "content": text}])
            notes.append(reply.choices[0].message.content)
        (self.folder / "notes.json").write_text(json.dumps(notes))

    def search(self, query: str, k: int) -> list[str]:
        return json.loads((self.folder / "notes.json").read_text())[:k]


def usage(body: dict[str, Any], cache: set[bytes], output: int) -> Usage:
    """A token for every four bytes, split as Anthropic's cache would split them if nothing ever expired."""
    said = [block for message in body["messages"] for block in message["content"]]
    blocks = [*body.get("tools", ()), *body.get("system", ()), *said]
    texts = [json.dumps(block | {"cache_control": None}, sort_keys=True).encode() for block in blocks]
    tokens = list(accumulate(len(text) // 4 for text in texts))
    prefixes = list(accumulate(texts, lambda so_far, text: hashlib.sha256(so_far + text).digest()))
    marks = [
        at for at, block in enumerate(blocks) if "cache_control" in block and tokens[at] >= SHORTEST_CACHED
    ]
    near_marks = {at for mark in marks for at in range(max(0, mark - LOOK_BACK + 1), mark + 1)}
    read = max((tokens[at] for at in near_marks if prefixes[at] in cache), default=0)
    marked = tokens[marks[-1]] if marks else 0
    cache.update(prefixes[mark] for mark in marks)
    return Usage(input=tokens[-1] - marked, cached=read, cache_write=marked - read, output=output)


@contextmanager
def stand_in() -> Iterator[str]:
    cache: set[bytes] = set()

    def answer(messages: Any, tools: Any) -> Any:
        if messages[-1].content.startswith("Summarise"):
            text, calls = messages[-1].content[:200], ()
        else:
            reply = reference(messages, tools).message
            text, calls = reply.content, reply.calls
        output = len(text + "".join(call.arguments for call in calls)) // 4 + 1
        return says(text, *calls, usage=usage(server.requests.pop().body, cache, output))

    with serve(answer, "anthropic") as server:
        yield server.url


def conversations(path: Path) -> None:
    """A file of LoCoMo's shape, with histories of about its length and a tenth of its questions."""
    draws = random.Random(0)
    words = ["".join(draws.choices("abcdefghijklmnopqrstuvwxyz", k=5)) for _ in range(5000)]
    records = []
    for number in range(HISTORIES):
        said: dict[str, Any] = {"speaker_a": "A", "speaker_b": "B"}
        for session in range(1, SESSIONS + 1):
            said[f"session_{session}_date_time"] = f"1:00 pm on {session} May, 2023"
            said[f"session_{session}"] = [
                {
                    "speaker": "AB"[turn % 2],
                    "dia_id": f"D{session}:{turn}",
                    "text": " ".join(draws.choices(words, k=20)),
                }
                for turn in range(1, TURNS + 1)
            ]
        asked = [
            {
                "question": f"What followed {word}?",
                "answer": word,
                "evidence": ["D1:1"],
                "category": 1 + at % 4,
            }
            for at, word in enumerate(draws.sample(words, QUESTIONS))
        ]
        records.append({"sample_id": f"conv-{number}", "conversation": said, "qa": asked})
    path.write_text(json.dumps(records))


def spend(template: Path, name: str, *, cached: bool = False, **fields: Any) -> Counter[str]:
    """Run a variant of a protocol on a fresh stand-in. Returns its totals, and those of its ingests apart."""
    protocol = yaml.safe_load(template.read_text()) | {"name": name} | fields
    model = {"provider": "anthropic", "name": "stand-in", "prices": PRICES, "prompt_cache": cached}
    protocol["worker"]["model"] = model
    path = template.with_name(f"{name}.yaml")
    path.write_text(yaml.safe_dump(protocol))
    with stand_in() as url:
        cost(BIN / "harness", "freeze", path, cwd=path.parent)
        cost(BIN / "harness", "run", path, "--base-url", url, "--out", name, "--no-report", cwd=path.parent)
    deposit, totals = Deposit.at(path.parent / name), Counter[str]()
    for attempt in deposit.launches.every():
        totals["cells"] += 1
        for event in deposit.events(attempt):
            if event["type"] == "usage":
                totals.update({field: event[field] for field in ("tokens", "cached", "usd")})
                totals["ingest"] += event["tokens"] * attempt.cell.endswith(".ingest")
    return totals


def row(what: str, without: float, saving: float) -> None:
    print(f"| {what} | {without:,.0f} | {saving:,.0f} | {1 - saving / without:.0%} |", flush=True)


def caching(what: str, template: Path, **fields: Any) -> None:
    off, on = (spend(template, f"{template.stem}-{n}", cached=bool(n), **fields) for n in range(2))
    row(f"{what}: tokens not read from the cache", off["tokens"], on["tokens"] - on["cached"])
    row(f"{what}: cost, in input tokens", off["usd"] * 1e6, on["usd"] * 1e6)


def main() -> None:
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # for the memory system above
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        conversations(folder / "data.json")
        cost(BIN / "harness", "init", "history", "--from", "locomo", "--data", "data.json", cwd=folder)
        cost(BIN / "harness", "init", "agent", cwd=folder)
        history, agent = folder / "history.yaml", folder / "agent.yaml"
        unjudged = {"measures": {"tokens": {"sum": "tokens", "where": {"type": "usage"}}}, "claims": {}}
        print("| Saving | Without | With | Saved |\n|---|---|---|---|")

        system = [{"kind": "memory", "system": "benchmarks.savings:Summaries"}]
        shared = spend(history, "shared", arms={"summaries": system}, **unjudged)
        row("Shared ingests: tokens", shared["tokens"] + (QUESTIONS - 1) * shared["ingest"], shared["tokens"])

        caching("Caching, full context", history, arms={"full": ["full_context"]}, **unjudged)
        caching("Caching, an agent with tools", agent)

        whole = spend(agent, "whole", repetitions=100)
        early = spend(agent, "early", repetitions=100, looks={"at": 5})
        row("Early stopping: cells", whole["cells"], early["cells"])
        row("Early stopping: tokens", whole["tokens"], early["tokens"])


if __name__ == "__main__":
    main()
