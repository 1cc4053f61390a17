format: 2
name: pilot
title: "Pilot: one fact among rivals"
question: >-
  Does a small model answer better from the one note that governs a service than from a document in which
  every other service answers the same question?
seed: pilot
repetitions: 30

workload:
  kind: lookup
  corpus: {include: ../corpora/pilot-30.yaml}
  targets: 10
  prompt: {include: ../studies/pilot/question.md}

worker:
  model: {provider: reference, name: rehearsal, context_window: 4096, max_output: 40, temperature: 0}
  system: You answer questions about a software project. Be brief.
  limits: {turns: 1}

arms:
  bare: bare
  flat-10:
    channels: [{kind: flat_file, delivery: inline}]
    workload: {corpus: {include: ../corpora/pilot-10.yaml}}
  flat-30: [{kind: flat_file, delivery: inline}]
  capsule: [{kind: touch, on_prompt: true}]
  ranked:
    channels: [{kind: recommend, standout: 1, on_prompt: true}]
    workload: {addressed: false}

measures:
  stated: {find: decisions, where: &reply {type: message, origin: model}, range: [0, 1], label: Stated the value}
  rivals: {find: rivals, where: *reply, label: Other services' values stated}
  correct: {all: {stated: 1, rivals: 0}, label: Stated the value and no rival}
  delivered: {find: decisions, where: {type: message, origin: notice}, range: [0, 1], label: Value delivered}
  tokens: {sum: tokens, where: {type: usage}, label: Tokens}

families:
  against-bare: {procedure: holm}
  against-flat: {procedure: holm}

claims:
  capsule-over-flat-30: &claim
    statement: The governing capsule gives more right answers than a document of 30 services.
    measure: correct
    method: paired_risk_difference
    arm: capsule
    baseline: flat-30
    expect: higher
    family: against-flat
    assume: {rates: [0.9, 0.5]}
  capsule-over-flat-10:
    <<: *claim
    statement: The governing capsule gives more right answers than a document of 10 services.
    baseline: flat-10
  capsule-over-bare: &over-bare
    <<: *claim
    statement: The governing capsule gives more right answers than no memory.
    baseline: bare
    family: against-bare
    assume: {rates: [0.5, 0.01]}
  ranked-over-bare:
    <<: *over-bare
    statement: The three best-ranked notes give more right answers than no memory.
    arm: ranked
  flat-10-over-bare:
    <<: *over-bare
    statement: A document of 10 services gives more right answers than no memory.
    arm: flat-10
  flat-30-over-bare:
    <<: *over-bare
    statement: A document of 30 services gives more right answers than no memory.
    arm: flat-30

figures:
  - {kind: forest}
  - {kind: tradeoff, measure: correct, against: tokens}
