# The parent of a replication on each wire.
format: 1
name: served
seed: served
repetitions: 3
workload:
  kind: decisions
  corpus: {seed: shop, services: 2, rules: 2, notes: 0, background: 0}
worker:
  model: {retries: 1}
arms:
  flat: flat
  push: push
analysis: {missing: lowest_score}
measures:
  decisions: {match: decisions, where: {type: file}, range: [0, 5]}
  cached: {sum: cached, where: &usage {type: usage}}
  cache_write: {sum: cache_write, where: *usage}
  reasoning: {sum: reasoning, where: *usage}
  unreported: {count: {type: usage, unknown: true}}
  faults: {count: {type: fault}}
  tokens: {sum: tokens, where: *usage}
  usd: {sum: usd, where: *usage}
claims:
  helps: {measure: decisions, arm: push, baseline: flat, expect: higher}
  price: {measure: usd, arm: push}
figures: [{kind: tradeoff, measure: decisions, against: usd}]
