format: 1
name: scenarios
seed: scenarios-5  # It draws a scenario with an answer, and one whose answer must be withheld.
repetitions: 3
workload:
  kind: scenarios
  scenarios:
    generated:
      seed: scenarios
      per_family: 24
      turns: 16
      development: {include: shipped/recall-release/development.yaml}
      holdout: {include: shipped/recall-release/holdout.yaml}
arms:
  automatic: [{kind: recall, path: automatic}]
  deliberate: [{kind: recall, path: deliberate}]
factors:
  pipeline:
    levels:
      seeded: {workload: {pipeline: seeded}}
      formation: {workload: {pipeline: formation}}
controls: [automatic-formation]
measures: {include: shipped/recall-release/measures.yaml}
claims:
  paths: {measure: success, arm: deliberate-formation, baseline: automatic-formation, cluster: true}
  reuse: {measure: tokens_charged, arm: deliberate-formation, baseline: automatic-formation, expect: lower}
figures: [{kind: forest}]
