format: 2
name: study-1
title: "Study 1: history against a distilled document"
question: >-
  When the knowledge fits on one page, does answering from the project's whole history buy any
  correctness, and what does it cost?
seed: study-1
repetitions: 15

workload:
  kind: decisions
  corpus: {include: ../corpora/project-0.7kb.yaml}
  prompt: {include: ../studies/ticket.md}

worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 40, tokens: 1000000}

measures: {include: ../studies/decisions-measures.yaml}

arms: {bare: bare, flat: flat, journal: journal, pull: pull, push: push}

families:
  journal: {procedure: holm}

claims:
  journal-decisions:
    statement: The journal and the flat document differ in how many decisions they get right.
    measure: decisions
    arm: journal
    baseline: flat
    expect: different
    family: journal
    assume: {effect: 1, sd: 1.2}
  journal-tokens:
    statement: Answering from the journal takes more tokens than answering from the flat document.
    measure: tokens
    arm: journal
    baseline: flat
    scale: log
    expect: higher
    family: journal
    assume: {effect: 2, sd: 0.6}
  flat-ceiling:
    statement: The flat document averages more than 4 of 5, which leaves addressing little to win.
    measure: decisions
    arm: flat
    expect: higher
    against: 4
    assume: {effect: 0.8, sd: 0.6}

figures:
  - {kind: dots, measure: decisions}
  - {kind: tradeoff, measure: decisions, against: tokens}
  - {kind: forest}

published:
  - credit: Conner (2026), on one hosted model and another corpus
    url: https://doi.org/10.5281/zenodo.21960351
    results:
      - "Median tokens, journal and flat: 340,119 and 21,309."
      - "The flat arm was at its ceiling."
