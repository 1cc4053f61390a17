# A workload and a model of the user's own.
format: 1
name: plugin-tasks
seed: plugin-tasks
repetitions: 3
workload: {kind: "user_plugins:Sums", hardest: 2}
worker:
  model: {provider: "user_plugins:Adder", name: adder, prices: {input: 1.0, output: 2.0}}
arms:
  bare: bare
  pinned: ["user_plugins:Pinned"]
measures:
  right: {match: sums, where: {type: message, origin: model}, range: [0, 1]}
  notes_read: {count: {type: memory, action: read}}
  tool_errors: {count: {type: tool, error: true}}
  faults: {count: {type: fault}}
  usd: {sum: usd, where: {type: usage}}
claims:
  helps: {measure: right, method: paired_risk_difference, arm: pinned, baseline: bare, expect: higher}
figures: [{kind: forest}]
