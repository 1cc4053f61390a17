format: 2
name: locomo-pilot
title: "LoCoMo pilot: SmolLM2-1.7B with no memory, BM25 and dense retrieval"
question: Does retrieval help a small model on LoCoMo, and does it matter whether it is BM25 or dense?
seed: locomo-pilot
repetitions: 100

workload:
  kind: benchmark
  benchmark: locomo
  data: {path: ../../locomo10.json, sha256: "79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4"}
  sample: 100
  sample_seed: locomo-pilot

worker:
  model: {provider: ollama, name: smollm2-1.7b-q4, context_window: 4096, max_output: 64, temperature: 0}
  system: You answer questions about past conversations, from what you are shown of them.
  limits: {turns: 1}

memory: {results: 5, context_tokens: 500}

arms:
  none: bare
  bm25: [{kind: memory, system: sparse}]
  dense: [{kind: memory, system: dense}]

# No judge: the only models at hand are too small to be one.
measures:
  f1: {f1: answer, where: {type: message, origin: model}, range: [0, 1], label: F1}
  recall: {recall: evidence, where: {type: retrieval}, range: [0, 1], label: Evidence recall}
  declined:
    count: {type: message, origin: model, content: {contains: [Not mentioned, not mentioned]}}
    range: [0, 1]
    label: Said "not mentioned"
  searches: {count: {type: retrieval}, label: Searches}
  empty: {count: {type: retrieval, found: 0}, only_if: {searches: 1}, range: [0, 1], label: Searches that found nothing}
  tokens: {sum: tokens, where: {type: {in: [usage, share]}}, label: Tokens}
  search_seconds: {sum: seconds, where: {type: retrieval}, only_if: {searches: 1}, label: Seconds to search}
  reply_seconds: {sum: seconds, where: {type: usage}, label: Seconds to reply}

groups:
  1-multi-hop: {category: 1}
  2-temporal: {category: 2}
  3-open-domain: {category: 3}
  4-single-hop: {category: 4}

prior_runs:
  - cells: 12
    note: >-
      A trial of this design on four questions, with the sample seed "trial", to see its speed. Mean F1 was 0.00 with
      no memory, 0.24 with BM25 and 0.12 with dense retrieval. Nothing was changed after it.

families:
  main: {procedure: holm}

claims:
  bm25-beats-none: &claim
    statement: BM25 gives a higher F1 than no memory.
    measure: f1
    arm: bm25
    baseline: none
    expect: higher
    cluster: true
    family: main
    assume: {effect: 0.12, sd: 0.08}
  dense-beats-none:
    <<: *claim
    statement: Dense retrieval gives a higher F1 than no memory.
    arm: dense
  dense-differs-from-bm25:
    <<: *claim
    statement: Dense retrieval and BM25 give different F1.
    arm: dense
    baseline: bm25
    expect: different
    assume: {effect: 0.05, sd: 0.08}
