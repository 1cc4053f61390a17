"""Made-up files in the benchmarks' shapes, a stand-in for every model of a study, and studies over them."""

import json
import re
import zlib
from contextlib import contextmanager
from pathlib import Path

import yaml

import harness
import verifier
from harness.runner.replay import replay
from harness.session.model import Usage
from harness.workloads.benchmark.starting import start
from tests.runner.rig import reference
from tests.support.servers import raw, says, serve

THINGS = ("kettle", "bicycle", "violin", "lantern", "saddle", "compass", "teapot", "hammock")
COLOURS = ("crimson", "violet", "amber", "silver", "indigo", "maroon", "golden", "scarlet", "copper")
KINDS = ("single-session-user", "multi-session", "temporal-reasoning", "knowledge-update")
PRICES = {"input": 2, "output": 10}
JUDGED_CLAIM = {
    "measure": "judged",
    "arm": "bm25",
    "baseline": "none",
    "method": "paired_risk_difference",
    "expect": "higher",
}


def locomo(folder, conversations=2, questions=4):
    """Each question's answer is in one session's second turn. Their categories go round from 1 to 4."""
    records = []
    for number in range(conversations):
        said, asked = {"speaker_a": "Ines", "speaker_b": "Tomo"}, []
        for at, thing in enumerate(THINGS[:questions], 1):
            colour = COLOURS[(number + at) % len(COLOURS)]
            texts = f"Hello from week {number}.{at}!", f"I painted the {thing} {colour}.\nIt took all day."
            said[f"session_{at}_date_time"] = f"1:00 pm on {at} May, 2023"
            said[f"session_{at}"] = [
                {"speaker": speaker, "dia_id": f"D{at}:{turn}", "text": text}
                for turn, (speaker, text) in enumerate(zip(("Ines", "Tomo"), texts, strict=True), 1)
            ]
            question = f"What shade has Tomo painted the {thing}?"
            asked.append(
                {
                    "question": question,
                    "answer": colour,
                    "evidence": [f"D{at}:2"],
                    "category": (at - 1) % 4 + 1,
                }
            )
        asked.append(
            {"question": "What did Ines paint?", "adversarial_answer": "x", "evidence": [], "category": 5}
        )
        records.append({"sample_id": f"conv-{number}", "conversation": said, "qa": asked})
    return _written(folder / "locomo.json", records)


def longmemeval(folder, questions=4):
    """The last question cannot be answered. Sessions are out of order, as in the oracle file."""
    records = []
    for number, thing in enumerate(THINGS[:questions]):
        told = {"role": "user", "content": f"I painted my {thing} {COLOURS[number]}.", "has_answer": True}
        records.append(
            {
                "question_id": f"q{number}" + "_abs" * (number == questions - 1),
                "question_type": KINDS[number % len(KINDS)],
                "question": f"What shade have I painted my {thing}?",
                "question_date": "2023/06/01 (Thu) 09:00",
                "answer": COLOURS[number] if number else 7,
                "answer_session_ids": [f"answer_{number}"],
                "haystack_session_ids": [f"answer_{number}", f"filler_{number}"],
                "haystack_dates": ["2023/05/30 (Tue) 23:17", "2023/05/02 (Tue) 08:00"],
                "haystack_sessions": [
                    [told, {"role": "assistant", "content": "## Nice\n\n1. Let it dry."}],
                    [{"role": "user", "content": "Tell me of tides."}],
                ],
            }
        )
    return _written(folder / "longmemeval.json", records)


def _written(path, value):
    path.write_text(json.dumps(value))
    return path


def study(data, benchmark="locomo", *, freeze=True, sample=None, **fields):
    """What `harness init` writes, with some fields replaced or, where they are mappings, added to."""
    path = start(str(data.with_name("study")), benchmark, data, sample)
    change(path, **fields)
    if freeze:
        harness.freeze(path)
    return path


def change(path, **fields):
    """A key whose value is None is taken out."""
    protocol = yaml.safe_load(path.read_text())
    for name, value in fields.items():
        if isinstance(value, dict):
            value = {key: each for key, each in (protocol.get(name, {}) | value).items() if each is not None}
        protocol[name] = value
    path.write_text(yaml.safe_dump(protocol, sort_keys=False))


def model(name, **more):
    return {"provider": "openai", "name": name, "retries": 0, "prices": PRICES, "max_output": 200} | more


def checked(deposit):
    problems = verifier.verify(deposit.root)["problems"]
    problems += [cell for cell in replay(deposit) if cell.difference]
    assert not problems, problems[:5]
    return deposit


def events(deposit, type, cell=""):
    """Of every attempt whose cell's id holds some text."""
    attempts = (attempt for attempt in deposit.launches.every() if cell in attempt.cell)
    return [event for attempt in attempts for event in deposit.events(attempt) if event["type"] == type]


def scripted(messages, tools):
    """It notes what was painted, in lines or in mem0's JSON, and leaves the rest to the reference worker."""
    asked = messages[-1].content
    if asked.startswith("List the facts"):
        return "\n".join(re.findall(r"I painted.*", asked))
    if "## New Messages" in asked:
        new = asked.partition("## New Messages")[2].partition("\n## ")[0]
        return json.dumps(
            {"memory": [{"text": line.removeprefix("user: ")} for line in new.strip().split("\n")]}
        )
    return reference(messages, tools).message.content


@contextmanager
def models(reply=scripted):
    """One server for chat and embeddings. `served` lists the tokens of each call, and `embedded` each text."""

    def handler(messages, tools):
        if not isinstance(said := reply(messages, tools), str):
            return said
        usage = Usage(input=sum(len(each.content) for each in messages) // 4, output=len(said) // 4 + 1)
        server.served.append(usage.tokens)
        return says(said, usage=usage, served=server.requests[-1].body["model"])

    def answer(path, headers, content):
        if not path.endswith("/embeddings"):
            return chat(path, headers, content)
        texts = json.loads(content)["input"]
        server.embedded += texts
        server.served.append(tokens := sum(len(text) // 4 + 1 for text in texts))
        data = [
            {"object": "embedding", "index": at, "embedding": _vector(text)} for at, text in enumerate(texts)
        ]
        return raw(
            200,
            {"data": data, "model": "vectors", "usage": {"prompt_tokens": tokens, "total_tokens": tokens}},
        )

    with serve(handler, probes=False) as server:
        chat, server.answer, server.served, server.embedded = server.answer, answer, [], []
        yield server


def _vector(text):
    counts = [0.0] * 64
    for word in re.findall(r"[a-z]{4,}", text.lower()):
        counts[zlib.crc32(word.encode()) % 63] += 1
    return [*counts[:-1], 0.01]


EXAMPLES = Path(__file__).parents[2] / "examples"
