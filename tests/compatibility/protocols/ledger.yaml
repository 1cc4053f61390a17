format: 1
name: ledger
seed: ledger
repetitions: 1
workload: {kind: ledger, stages: 20, stage_characters: 1500}
worker:
  limits: {turns: 200}
arms:
  folding: [{kind: folding, budget: &budget 6000, brief: 300}]
  briefs-only: [{kind: folding, budget: *budget, brief: 300, recovery: false}]
  compaction: [{kind: compaction, budget: *budget}]
  truncation: [{kind: truncation, budget: *budget}]
measures: {include: shipped/ledger-measures.yaml}
claims:
  end-block: {measure: end_block, arm: folding, baseline: compaction, expect: higher}
figures: [{kind: timeline}, {kind: carriage, measure: visible_raw}]
