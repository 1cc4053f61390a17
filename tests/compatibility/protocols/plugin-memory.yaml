# A channel, a retriever, a scorer and an agent of the user's own.
format: 1
name: plugin-memory
seed: plugin-memory
repetitions: 1
workload:
  kind: decisions
  corpus: {seed: shop, services: 4, rules: 4, notes: 2, background: 4}
worker:
  agent: "user_plugins:PlainLoop"
  model: {habits: {follows_notice: 1, searches_unasked: 1}}
  limits: {turns: 14}
arms:
  pinned: [flat, {kind: "user_plugins:Pinned", most: 2}, {kind: truncation, budget: 1500}]
  ranked: [push, {kind: recommend, standout: 1, retriever: {kind: "user_plugins:SharedWords", shortest: 5}}]
  hint: [pull, {kind: relevance, scorer: "user_plugins:WordShare"}]
measures:
  decisions: {match: decisions, where: {type: file}, range: [0, 5]}
  surfaced: {count: {type: surfacing}}
  hooks: {count: {type: hook}, distinct: name}
  hints: {count: {type: hint, skipped: false}}
claims:
  mean: {measure: decisions, arm: pinned}
figures: [{kind: forest}]
