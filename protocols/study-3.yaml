format: 2
name: study-3
title: "Study 3: the same answers, reached in different ways"
question: >-
  When every store holds the answer, how much does it matter that the answer has an address and
  arrives on touch?
seed: study-3
repetitions: 15

workload:
  kind: decisions
  corpus: {include: ../corpora/project-52kb.yaml}
  prompt: {include: ../studies/ticket.md}
  knowledge: without_rules  # so that recommendation has only filler to rank

worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 40, tokens: 2000000}

measures: {include: ../studies/decisions-measures.yaml}

arms:
  bare: bare
  unaddressed:
    channels: [addresses, search]
    workload: {addressed: false}
  flat: flat
  journal: journal
  push: push
  push-unoriented: [addresses, search, touch]
  push-recommend: [push, {kind: recommend, standout: 1}]

families:
  touch: {procedure: holm}
  price: {procedure: holm}

claims:
  push-over-bare: &touch
    statement: Push gets more decisions right than no memory.
    measure: decisions
    arm: push
    baseline: bare
    expect: higher
    family: touch
    assume: {effect: 2, sd: 2}
  push-over-unaddressed:
    <<: *touch
    statement: Push gets more decisions right than the same articles with no addresses.
    baseline: unaddressed
  push-over-flat:
    <<: *touch
    statement: Push gets more decisions right than the flat document.
    baseline: flat
  push-over-journal:
    <<: *touch
    statement: Push gets more decisions right than the journal.
    baseline: journal
  price-against-flat: &price
    statement: Push and the flat document differ in the tokens that the task takes.
    measure: tokens
    scale: log
    arm: push
    baseline: flat
    expect: different
    family: price
    assume: {effect: 0.5, sd: 0.6}
  price-against-journal:
    <<: *price
    statement: Push and the journal differ in the tokens that the task takes.
    baseline: journal
  price-against-unaddressed:
    <<: *price
    statement: Push and the same articles with no addresses differ in the tokens that the task takes.
    baseline: unaddressed
  orientation-line:
    statement: Taking the orientation line away changes push by less than one decision.
    measure: decisions
    arm: push-unoriented
    baseline: push
    expect: equivalent
    margin: 1
    assume: {effect: 0, sd: 1}
  filler-decisions:
    statement: Recommending filler changes how many decisions push gets right.
    measure: decisions
    arm: push-recommend
    baseline: push
    expect: different
    assume: {effect: 1, sd: 1}
  filler-tokens:
    statement: Recommending filler costs more tokens than push alone.
    measure: tokens
    arm: push-recommend
    baseline: push
    scale: log
    expect: higher
    assume: {effect: 1.25, sd: 0.25}

figures:
  - {kind: dots, measure: decisions}
  - {kind: forest}
  - {kind: tradeoff, measure: decisions, against: tokens}

published:
  - credit: Conner (2026), on one hosted model and another corpus
    url: https://doi.org/10.5281/zenodo.21960351
    results:
      - "Decisions of 5 for bare, unaddressed, flat and push: 0.00, 0.67, 2.53 and 4.87 (a post hoc comparison)."
