format: 2
name: starter
title: Does pushed memory beat a flat file?
question: Does an agent get more decisions right when notes arrive on touch than when it has one long document?
seed: first-look  # draws the tasks and the launch order
repetitions: 15   # every arm gets the same 15 tasks

# A generated repository: five settings that only memory knows. For your own tasks, see `init --from questions`.
workload:
  kind: decisions
  corpus: {seed: shop, services: 60}

# This worker is a free rehearsal. For a real model: harness run … --model openai/NAME --max-tokens N
worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 40, tokens: 500000}

# An arm is a list of channels. Presets: bare, flat, journal, pull, push.
arms:
  bare: bare
  flat: flat
  push: push

# One number for each cell, from its event log.
measures:
  decisions: {match: decisions, where: {type: file, path: {gold: file}}, range: [0, 5]}
  tokens: {sum: tokens, where: {type: usage}}

# Claims in one family share a correction for multiple tests.
families:
  main: {procedure: holm}

claims:
  push-beats-flat:
    statement: Push gets more decisions right than the flat file.
    measure: decisions
    arm: push
    baseline: flat
    expect: higher
    family: main
    assume: {effect: 2, sd: 2}  # only for the power that `harness plan` shows
  push-is-cheaper:
    statement: Push uses fewer tokens than the flat file.
    measure: tokens
    scale: log
    arm: push
    baseline: flat
    expect: lower
    family: main
    assume: {effect: 0.5, sd: 0.7}
