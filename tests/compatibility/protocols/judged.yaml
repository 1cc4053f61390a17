# A rehearsal whose recall answers go to a pinned judge, on a server.
format: 1
name: judged
seed: judged
repetitions: 1
workload:
  kind: chain
  sessions: [plant, recall]
  judge: true
  chains:
    payouts: {include: shipped/payouts}
judge: {provider: openai, name: stand-in, max_output: 16, prices: {input: 1.0, output: 5.0}}
arms:
  push: push
  cold: {workload: {sessions: [recall]}}
controls: [cold]
measures:
  recalled: {count: {type: check, by: judge, passed: true}, range: [0, 3]}
  judge_usd: {sum: usd, where: {type: usage, purpose: judge}}
claims:
  recalled: {measure: recalled, arm: push}
figures: [{kind: forest}]
