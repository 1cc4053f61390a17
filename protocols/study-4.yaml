format: 2
name: study-4
title: "Study 4: recommendation, when there is something to find"
question: >-
  Does ranking the articles that touch cannot reach deliver rules that govern no single asset?
seed: study-4
repetitions: 15

workload:
  kind: decisions
  corpus: {include: ../corpora/project-52kb.yaml}
  prompt: {include: ../studies/ticket.md}

worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 40, tokens: 1000000}

measures: {include: ../studies/decisions-measures.yaml}

arms:
  bare: bare
  push: push
  capsule-0.05: [push, {kind: recommend, line: capsule, threshold: 0.05}]
  capsule-0.10: [push, {kind: recommend, line: capsule, threshold: 0.10}]
  capsule-0.20: [push, {kind: recommend, line: capsule, threshold: 0.20}]
  name-0.05: [push, {kind: recommend, line: name, threshold: 0.05}]
  name-0.10: [push, {kind: recommend, line: name, threshold: 0.10}]
  name-0.20: [push, {kind: recommend, line: name, threshold: 0.20}]
  decoy-0.10:
    channels: [push, {kind: recommend, line: capsule, threshold: 0.10}]
    workload: {knowledge: decoy}

families:
  six-arms: {procedure: bonferroni}
  price: {procedure: bonferroni}

claims:
  best-of-six:
    statement: The best of the six recommendation arms recovers more rule facts than push.
    measure: rule_facts
    best_of: [capsule-0.05, capsule-0.10, capsule-0.20, name-0.05, name-0.10, name-0.20]
    baseline: push
    expect: higher
    assume: {effect: 1, sd: 0.9}
  capsule-0.05: &each
    statement: Recommending capsules that score at least 0.05 recovers more rule facts than push.
    measure: rule_facts
    arm: capsule-0.05
    baseline: push
    expect: higher
    family: six-arms
    assume: {effect: 1, sd: 0.9}
  capsule-0.10:
    <<: *each
    statement: Recommending capsules that score at least 0.10 recovers more rule facts than push.
    arm: capsule-0.10
  capsule-0.20:
    <<: *each
    statement: Recommending capsules that score at least 0.20 recovers more rule facts than push.
    arm: capsule-0.20
  name-0.05:
    <<: *each
    statement: Recommending names that score at least 0.05 recovers more rule facts than push.
    arm: name-0.05
  name-0.10:
    <<: *each
    statement: Recommending names that score at least 0.10 recovers more rule facts than push.
    arm: name-0.10
  name-0.20:
    <<: *each
    statement: Recommending names that score at least 0.20 recovers more rule facts than push.
    arm: name-0.20
  price-of-capsules: &price
    statement: Recommending capsules that score at least 0.10 changes the tokens that the task takes.
    measure: tokens
    scale: log
    arm: capsule-0.10
    baseline: push
    expect: different
    family: price
    assume: {effect: 0.7, sd: 0.35}
  price-of-names:
    <<: *price
    statement: Recommending names that score at least 0.10 changes the tokens that the task takes.
    arm: name-0.10

figures:
  - {kind: forest}
  - {kind: dots, measure: rule_facts}

published:
  - credit: Conner (2026), on one hosted model and another corpus
    url: https://doi.org/10.5281/zenodo.21960351
    results:
      - "Each recommendation arm against push: +0.87 to +1.31 rule facts of 2."
      - "124 of 135 cells were preserved."
