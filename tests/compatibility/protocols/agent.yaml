format: 1
name: agent
seed: agent
repetitions: 1
workload:
  kind: decisions
  corpus: {seed: shop, services: 2, rules: 2, notes: 0, background: 0}
worker:
  agent:
    kind: command
    command: [python3, -S, $home/agent.py]
    files: {agent.py: {include: shipped/agent_stand_in.py}}
    version: [python3, -S, -c, print(1)]
    extension: [--extension, $path]
arms:
  push: push
  extended: [flat, {kind: extension, files: {nothing.txt: The agent ignores this file.}}]
measures:
  decisions: {match: decisions, where: {type: file}, range: [0, 5]}
claims:
  helps: {measure: decisions, arm: push, baseline: extended}
figures: [{kind: forest}]
