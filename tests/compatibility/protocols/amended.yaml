# As first frozen. The script that makes the fixtures amends it twice.
format: 1
name: amended
seed: amended
repetitions: 2
workload:
  kind: decisions
  corpus: {seed: shop, services: 2, rules: 2, notes: 0, background: 0}
arms:
  bare: bare
  flat: flat
  push: push
figures: [{kind: forest}]
measures:
  decisions: {match: decisions, where: {type: file}, range: [0, 5]}
claims:
  flat-helps: {measure: decisions, arm: flat, baseline: bare, expect: higher}
  push-helps: {measure: decisions, arm: push, baseline: bare, expect: higher}
