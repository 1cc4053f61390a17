format: 2
name: study-5
title: "Study 5: the price of a standout cutoff"
question: >-
  Can a cutoff on how far a ranking stands out make recommendation quieter without losing the rules
  that only recommendation can deliver?
seed: study-5
repetitions: 15

workload:
  kind: decisions
  corpus: {include: ../corpora/project-52kb.yaml}
  prompt: {include: ../studies/ticket.md}

worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 40, tokens: 500000}

# The published study ran before the consumed floor existed, so it is off here.
arms:
  push: push
  capsule-1.0: [push, {kind: recommend, line: capsule, standout: 1.0, consumed_floor: false}]
  capsule-1.4: [push, {kind: recommend, line: capsule, standout: 1.4, consumed_floor: false}]
  capsule-2.0: [push, {kind: recommend, line: capsule, standout: 2.0, consumed_floor: false}]
  name-1.0: [push, {kind: recommend, line: name, standout: 1.0, consumed_floor: false}]
  name-1.4: [push, {kind: recommend, line: name, standout: 1.4, consumed_floor: false}]
  name-2.0: [push, {kind: recommend, line: name, standout: 2.0, consumed_floor: false}]
  decoy-1.4:
    channels: [push, {kind: recommend, line: capsule, standout: 1.4, consumed_floor: false}]
    workload: {knowledge: decoy}
  unrelated-1.4:
    channels: [push, {kind: recommend, line: capsule, standout: 1.4, consumed_floor: false}]
    workload: {knowledge: unrelated}

measures: {include: ../studies/decisions-measures.yaml}

families:
  recommendation: {procedure: bonferroni}
  cutoffs: {procedure: bonferroni}
  noise: {procedure: bonferroni}
  price: {procedure: bonferroni}

claims:
  capsule-over-push:
    statement: Recommending capsules at a cutoff of 1.4 recovers more rule facts than push alone.
    measure: rule_facts
    arm: capsule-1.4
    baseline: push
    expect: higher
    family: recommendation
    assume: {effect: 1, sd: 0.9}
  name-over-push:
    statement: Recommending names at a cutoff of 1.4 recovers more rule facts than push alone.
    measure: rule_facts
    arm: name-1.4
    baseline: push
    expect: higher
    family: recommendation
    assume: {effect: 1, sd: 0.9}
  cutoff-1.4:
    statement: A cutoff of 1.4 loses rule facts that the uncut channel delivers.
    measure: rule_facts
    arm: capsule-1.4
    baseline: capsule-1.0
    expect: lower
    family: cutoffs
    assume: {effect: -0.5, sd: 0.7}
  cutoff-2.0:
    statement: A cutoff of 2.0 loses rule facts that the uncut channel delivers.
    measure: rule_facts
    arm: capsule-2.0
    baseline: capsule-1.0
    expect: lower
    family: cutoffs
    assume: {effect: -0.7, sd: 0.7}
  fewer-suggestions:
    statement: A cutoff of 1.4 makes fewer suggestions than the uncut channel.
    measure: suggestions
    arm: capsule-1.4
    baseline: capsule-1.0
    expect: lower
    family: noise
    assume: {effect: -10, sd: 6}
  higher-open-rate:
    statement: With a cutoff of 1.4, the worker opens a larger share of what is suggested.
    measure: open_rate
    arm: capsule-1.4
    baseline: capsule-1.0
    expect: higher
    family: noise
    assume: {effect: 0.3, sd: 0.3}
  unrelated-silence: &silence
    statement: On a store with nothing on the ticket's topics, most cells get no suggestion at all.
    measure: silent
    method: wilson
    arm: unrelated-1.4
    expect: higher
    against: 0.5
    assume: {rates: [0.9]}
  decoy-silence:
    <<: *silence
    statement: On a store that discusses the ticket's topics but cannot answer, most cells get no suggestion at all.
    arm: decoy-1.4
  price-of-recommending: &price
    statement: Recommending capsules at a cutoff of 1.4 changes the tokens that the task takes.
    measure: tokens
    scale: log
    arm: capsule-1.4
    baseline: push
    expect: different
    family: price
    assume: {effect: 0.7, sd: 0.35}
  price-of-the-cutoff:
    <<: *price
    statement: A cutoff of 1.4 changes the tokens that the task takes, against the uncut channel.
    baseline: capsule-1.0

figures:
  - {kind: forest}
  - {kind: dots, measure: rule_facts}
  - {kind: tradeoff, measure: rule_facts, against: tokens}
  - {kind: standout}

published:
  - credit: Conner (2026), on one hosted model and another corpus
    url: https://doi.org/10.5281/zenodo.21960351
    results:
      - "Cutoff 1.4 against uncut: −0.07 rule facts (p = 1.0)."
      - "Cutoff 2.0 against uncut: −0.73 rule facts (p = 0.0015)."
      - "Suggestions in a session, uncut and at 1.4: 26.4 and 3.0. Open rates: 0.17 and 0.82."
      - "Decoy store: 0 of 139 rankings passed."
