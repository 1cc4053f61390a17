format: 1
name: mcp
seed: mcp
repetitions: 1
workload:
  kind: decisions
  corpus: {seed: shop, services: 2, rules: 2, notes: 0, background: 0}
worker:
  model: {habits: {follows_notice: 1, searches_unasked: 1}}
arms:
  mcp:
    - kind: mcp
      command: [python3, -S, $here/shipped/mcp_stand_in.py, $state/log]
      tools: [dig]
      load:
        - {each: article, tool: keep, batch: notes, arguments: {notes: ["$address: $capsule"]}}
      opening: This project has $articles notes. Search them before you work on a path.
measures:
  decisions: {match: decisions, where: {type: file}, range: [0, 5]}
  calls: {count: {type: tool, name: dig}}
claims:
  mean: {measure: decisions, arm: mcp}
figures: [{kind: forest}]
