format: 2
name: questions
title: "Your own tasks: questions about a repository"
question: Which way of carrying a team's notes gets the most questions about its repository answered?
seed: questions
repetitions: 12  # one for each question; with more, they come round again

# Replace these three with your own. `harness freeze` refuses an answer that the repository gives away.
workload:
  kind: questions
  repository: {include: ../corpora/library/repository}
  knowledge: {include: ../corpora/library/notes}
  questions: {include: ../corpora/library/questions.yaml}
  tools: [read, list, grep]

worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 20, tokens: 200000}

arms:
  bare: bare
  flat: flat
  push: push

measures:
  correct: {match: answer, where: {type: message, origin: model}, range: [0, 1], label: Answered correctly}
  tokens: {sum: tokens, where: {type: usage}, label: Tokens}

families:
  main: {procedure: holm}

claims:
  push-beats-bare: &claim
    statement: Push answers more questions than no memory.
    measure: correct
    method: paired_risk_difference
    arm: push
    baseline: bare
    expect: higher
    cluster: true  # a question that is asked twice still counts once
    family: main
    assume: {rates: [0.9, 0.05]}
  push-beats-flat:
    <<: *claim
    statement: Push answers more questions than the flat file.
    baseline: flat
    assume: {rates: [0.9, 0.5]}
