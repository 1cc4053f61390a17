format: 1
name: unfinished
seed: unfinished
repetitions: 2
workload:
  kind: decisions
  corpus: {seed: shop, services: 2, rules: 2, notes: 0, background: 0}
arms:
  bare: bare
  push: push
measures:
  decisions: {match: decisions, where: {type: file}, range: [0, 5]}
  tokens: {sum: tokens, where: {type: usage}}
claims:
  helps: {measure: decisions, arm: push, baseline: bare, expect: higher}
  price: {measure: tokens, arm: push, baseline: bare, scale: log}
