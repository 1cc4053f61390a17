format: 2
name: recall-release
title: "Recall release: whether hybrid retrieval earns admission"
question: >-
  Does hybrid retrieval find what a request needs, and get more tasks right than sparse retrieval, within
  budgets that were fixed beforehand?
seed: recall-release
repetitions: 400  # one for each scenario

workload:
  kind: scenarios
  scenarios:
    generated:
      seed: recall-release
      per_family: 50
      turns: 80
      development: {include: ../studies/recall-release/development.yaml}
      holdout: {include: ../studies/recall-release/holdout.yaml}
  release:
    version: 2
    baseline_report: {include: ../studies/recall-release/baseline.md}
    context_tokens: 600
    p95_latency_ms: 10000
    maximum_case_usd: 0.05

worker:
  model: {provider: reference, name: rehearsal}
  system: You are a personal assistant with a long-term memory of what your user has told you.
  limits: {turns: 6, tokens: 100000}

measures: {include: ../studies/recall-release/measures.yaml}

arms:
  automatic-sparse: [{kind: recall, path: automatic, retriever: sparse}]
  automatic-dense: [{kind: recall, path: automatic, retriever: dense}]
  automatic-hybrid: [{kind: recall, path: automatic, retriever: hybrid}]
  deliberate-sparse: [{kind: recall, path: deliberate, retriever: sparse}]
  deliberate-dense: [{kind: recall, path: deliberate, retriever: dense}]
  deliberate-hybrid: [{kind: recall, path: deliberate, retriever: hybrid}]

factors:
  pipeline:
    levels:
      seeded: {workload: {pipeline: seeded}}
      formation: {workload: {pipeline: formation}}

# This arm runs first and pays for each scenario's formation. The other five reuse its reply.
controls: [automatic-sparse-formation]

families:
  hybrid: {procedure: holm}

# The gates decide a release. These claims add tests, over both splits, with the frame as the unit.
claims:
  automatic-success: &claim
    statement: With automatic recall of formed memories, hybrid retrieval succeeds more often than sparse.
    measure: success
    arm: automatic-hybrid-formation
    baseline: automatic-sparse-formation
    expect: higher
    cluster: true
    family: hybrid
    assume: {effect: 0.1, sd: 0.2}
  deliberate-success:
    <<: *claim
    statement: With deliberate recall of formed memories, hybrid retrieval succeeds more often than sparse.
    arm: deliberate-hybrid-formation
    baseline: deliberate-sparse-formation
  seeded-recall:
    <<: *claim
    statement: From a correct store, hybrid retrieval renders more of the required evidence than sparse.
    measure: rendered_recall
    arm: automatic-hybrid-seeded
    baseline: automatic-sparse-seeded

figures:
  - {kind: gates}
  - {kind: forest}
  - {kind: crossover, measure: success, factor: pipeline}
