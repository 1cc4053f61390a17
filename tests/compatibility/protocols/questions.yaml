format: 1
name: questions
seed: questions
repetitions: 2
workload:
  kind: questions
  repository: {include: shipped/library/repository}
  knowledge: {include: shipped/library/notes}
  questions: {include: shipped/library/questions.yaml}
  tools: [read, list, grep]
arms:
  bare: bare
  push: push
measures:
  correct: {match: answer, where: {type: message, origin: model}, range: [0, 1]}
claims:
  helps: {measure: correct, method: paired_risk_difference, arm: push, baseline: bare, expect: higher}
figures: [{kind: forest}]
