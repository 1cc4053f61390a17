"""Ranking quality on the generated project, whose labels are known by construction.

python benchmarks/ranking.py retrievers
python benchmarks/ranking.py scorers [MODEL]    # MODEL is served at HARNESS_SCORER_URL
"""

import sys
from statistics import mean, median

from harness.memory.recommend import standout
from harness.memory.relevance.index import address_in_words
from harness.memory.relevance.questions import questions
from harness.memory.retrieval.retriever import ranked
from harness.protocol.parts import build
from harness.workloads.decisions.corpus import CorpusSpec, compiled, generate

CORPUS = {"seed": "back-office", "services": 39, "rules": 16, "notes": 24}
TICKETS = 39


def retrievers():
    """Each ticket against the rules and meeting notes, two of which it needs; and against a decoy of them."""
    workload, spec = build("workload", {"kind": "decisions", "corpus": CORPUS}), CorpusSpec(**CORPUS)
    tickets = [workload.instance("ranking", number) for number in range(1, TICKETS + 1)]
    print("retriever  recall at 3  standout: median, range  on the decoy: median, range")
    for kind in ("sparse", "dense", "hybrid"):
        ratios, recalls = {}, []
        for variant in ("full", "decoy"):
            articles = compiled(spec, variant).articles
            residue = {name: each.text for name, each in articles.items() if not name.startswith("services/")}
            index = build("retriever", {"kind": kind}).index(residue)
            rankings = [ranked(index(ticket.prompts["task"])) for ticket in tickets]
            ratios[variant] = [standout([score for _, score in ranking]) for ranking in rankings]
            for ticket, ranking in zip(tickets, rankings, strict=True) if variant == "full" else ():
                needed = {fact["scope"] for fact in ticket.gold["facts"].values() if fact["group"] == "rules"}
                recalls.append(len(needed & {name for name, _ in ranking[:3]}) / len(needed))
        spread = (f"{median(each):.2f}, {min(each):.2f} to {max(each):.2f}" for each in ratios.values())
        print(f"{kind:9}  {mean(recalls):11.2f}  {next(spread):23}  {next(spread)}")


def scorers(model=None):
    """One request for each rule, against an index of all the rules. Ties count as chance would have them."""
    topics = generate(CorpusSpec(**CORPUS)).topics
    asked = questions({f"rules/{topic.slug}": address_in_words(topic.slug) for topic in topics})
    print(f"chance: first {1 / len(topics):.2f}, mean rank {(len(topics) + 1) / 2}, of {len(topics)}")
    for spec in [{"kind": "lexical"}, *([{"kind": "logprobs", "model": model}] if model else [])]:
        scorer, firsts, ranks, usable = build("scorer", spec), [], [], []
        scorer.prepare()
        for topic in topics:
            scoring = scorer.ask(f"From this release our service will also {topic.work}.", asked, 600)
            usable += scoring.scores.values()
            scores = dict.fromkeys(asked, -1) | scoring.scores
            own = scores[f"rules/{topic.slug}"]
            above, level = sum(p > own for p in scores.values()), sum(p == own for p in scores.values())
            firsts.append(0 if above else 1 / level)
            ranks.append(above + (level + 1) / 2)
        print(
            f"{spec['kind']}: first {mean(firsts):.2f}, mean rank {mean(ranks):.1f}, {len(usable)} of "
            f"{len(topics) ** 2} rows usable, from {min(usable, default=None)} to {max(usable, default=None)}"
        )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["retrievers"]:
            retrievers()
        case ["scorers", *model] if len(model) < 2:
            scorers(*model)
        case _:
            sys.exit(__doc__)
