"""Evidence recall of each retriever on a copy of LoCoMo (Maharana and others, 2024), as Markdown tables.

python benchmarks/locomo.py FILE
"""

import sys
from pathlib import Path

import harness
from harness.canonical import sha256
from harness.memory.retrieval.retriever import ranked
from harness.protocol.parts import build
from harness.workloads.scenarios.locomo import CATEGORIES, load
from harness.workloads.scenarios.scenario import one_line

RETRIEVERS, DEPTHS = ("sparse", "dense", "hybrid"), (10, 20)


def rankings(kind, scenarios):
    """Each question against every turn of its conversation, as the seeded pipeline would store them."""
    histories = {scenario.lineage: scenario.history for scenario in scenarios}
    retriever = build("retriever", {"kind": kind})
    indexes = {
        name: retriever.index({t.id: one_line(t.text) for t in turns}) for name, turns in histories.items()
    }
    return [[name for name, _ in ranked(indexes[each.lineage](each.request))] for each in scenarios]


def summary(values, scenarios):
    found = harness.estimate("cluster_mean", values=values, clusters=[each.lineage for each in scenarios])
    reach = "" if found["low"] is None else " ({low:.2f} to {high:.2f})".format_map(found)
    return f"{found['estimate']:.2f}{reach}".replace("-", "−")


def table(scenarios, ranks, depth):
    recall = {
        kind: [
            len(set(r[:depth]) & set(s.evidence)) / len(s.evidence)
            for s, r in zip(scenarios, each, strict=True)
        ]
        for kind, each in ranks.items()
    }
    recall["hybrid − sparse"] = [a - b for a, b in zip(recall["hybrid"], recall["sparse"], strict=True)]
    print(f"\n| Top {depth} | Questions | {' | '.join(recall)} |\n|{'---|' * (len(recall) + 2)}")
    for family in (*CATEGORIES.values(), "all"):
        if rows := [row for row, each in enumerate(scenarios) if family in (each.family, "all")]:
            chosen = [scenarios[row] for row in rows]
            cells = [summary([values[row] for row in rows], chosen) for values in recall.values()]
            print(f"| {family} | {len(rows)} | {' | '.join(cells)} |")


def main(file):
    data = Path(file).read_bytes()
    everything, labels = load(data.decode())
    print(
        f"{sha256(data)}: {len(everything)} questions in {len({s.lineage for s in everything})} conversations"
    )
    print(", ".join(f"{count} {name}" for name, count in labels.items()))
    scenarios = [each for each in everything if each.evidence]
    ranks = {kind: rankings(kind, scenarios) for kind in RETRIEVERS}
    for depth in DEPTHS:
        table(scenarios, ranks, depth)


if __name__ == "__main__":
    main(*sys.argv[1:2]) if len(sys.argv) == 2 else sys.exit(__doc__)
