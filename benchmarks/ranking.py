"""Ranking quality on the generated project, whose labels are known by construction.

python benchmarks/ranking.py retrievers
python benchmarks/ranking.py scorers [SCORER...]    # each as for `harness relevance selftest`
"""

import sys
from pathlib import Path
from statistics import mean, median

import yaml
from pydantic import TypeAdapter

from harness.memory.recommend import standout
from harness.memory.relevance.index import address_in_words
from harness.memory.relevance.questions import questions
from harness.memory.retrieval.retriever import ranked
from harness.protocol.parts import ScorerSpec, build
from harness.workloads.decisions.corpus import CorpusSpec, compiled, generate

CORPUS = {"seed": "back-office", "services": 39, "rules": 16, "notes": 24}
TICKETS = 39
PARAPHRASES = Path(__file__).with_name("paraphrases.yaml")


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


def scorers(specs):
    """Two requests for each rule, against an index of all the rules: one in the rule's words, and a paraphrase."""
    topics = generate(CorpusSpec(**CORPUS)).topics
    asked = questions({f"rules/{topic.slug}": address_in_words(topic.slug) for topic in topics})
    requests = {
        "same words": {
            topic.slug: f"From this release our service will also {topic.work}." for topic in topics
        },
        "paraphrased": yaml.safe_load(PARAPHRASES.read_text()),
    }
    print(f"chance: first in 1 of {len(topics)}, mean rank {(len(topics) + 1) / 2}")
    for spec in specs:
        scorer = build("scorer", TypeAdapter(ScorerSpec).validate_python(yaml.safe_load(spec)))
        scorer.prepare()
        for kind, states in requests.items():
            scorings = {f"rules/{slug}": scorer.ask(state, asked, 600) for slug, state in states.items()}
            print(f"{spec}, {kind}: {quality(scorings, asked)}", flush=True)


def quality(scorings, asked):
    """A row with no score ranks last, and ties count as chance would have them."""
    firsts, ranks = [], []
    for wanted, scoring in scorings.items():
        scores = dict.fromkeys(asked, -1) | scoring.scores
        above = sum(score > scores[wanted] for score in scores.values())
        level = sum(score == scores[wanted] for score in scores.values())
        firsts.append(0 if above else 1 / level)
        ranks.append(above + (level + 1) / 2)
    usable = [score for scoring in scorings.values() for score in scoring.scores.values()]
    return (
        f"first in {sum(firsts):.3g} of {len(firsts)}, mean rank {mean(ranks):.1f}, {len(usable)} of "
        f"{len(scorings) * len(asked)} rows usable, from {min(usable, default=None)} to "
        f"{max(usable, default=None)}, median {median(each.seconds for each in scorings.values()):.1f} s"
    )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["retrievers"]:
            retrievers()
        case ["scorers", *specs]:
            scorers(specs or ["lexical", "embedding"])
        case _:
            sys.exit(__doc__)
