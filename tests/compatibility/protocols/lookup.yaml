# No `format` line, and a factor.
name: lookup
seed: lookup
repetitions: 2
workload:
  kind: lookup
  corpus: &small {seed: shop, services: 2, rules: 0, notes: 0, background: 0}
  targets: 2
worker:
  system: Be brief.
  limits: {turns: 1}
arms:
  flat: [{kind: flat_file, delivery: inline}]
  capsule: [{kind: touch, on_prompt: true}]
factors:
  size:
    levels:
      small: {workload: {corpus: *small}}
      large: {workload: {corpus: {<<: *small, services: 6}}}
measures:
  stated: {find: decisions, where: &reply {type: message, origin: model}, range: [0, 1]}
  rivals: {find: rivals, where: *reply}
  tokens: {sum: tokens, where: {type: usage}}
claims:
  cheaper: {measure: tokens, arm: capsule-large, baseline: flat-large, expect: lower}
figures: [{kind: crossover, measure: tokens, factor: size}]
