format: 2
name: surface
title: "The surface: what it costs merely to offer a memory"
question: >-
  Before anything is stored or retrieved, do the memory tools' schemas or the orientation line make a worker's
  first attempt at an ordinary task worse?
seed: surface
repetitions: 32

workload:
  kind: chain
  sessions: [plant]
  chains:
    payroll: {include: ../corpora/chains/payroll}

worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 40, tokens: 500000}

arms:
  neither: bare
  schema: inert
  orientation: orientation
  both: [inert, orientation]

measures:
  checks_passed:
    label: Hidden checks passed, of 2
    count: {type: check, stage: plant, passed: true}
    range: [0, 2]
  first_pass:
    label: First pass correct
    all: {checks_passed: 2}
  memory_calls:
    label: Calls to the inert tools
    count: {type: memory}
  unreported:
    label: Calls with no usage reported
    count: {type: usage, unknown: true}
  tokens: {label: Tokens, sum: tokens, where: {type: usage}}
  usd: {label: Cost in dollars, sum: usd, where: {type: usage}}

families:
  main-effects: {procedure: holm}

claims:
  schema:
    statement: The inert tool schemas lower the odds of a correct first pass.
    measure: first_pass
    factorial: &design {neither: neither, a_only: schema, b_only: orientation, both: both, term: a}
    expect: lower
    family: main-effects
    assume: &rates {rates: [0.85, 0.6, 0.6, 0.3]}
  orientation:
    statement: The orientation line lowers the odds of a correct first pass.
    measure: first_pass
    factorial: {<<: *design, term: b}
    expect: lower
    family: main-effects
    assume: *rates
  interaction:
    statement: Together they do more, or less, than the sum of their effects on the log odds.
    measure: first_pass
    factorial: {<<: *design, term: interaction}
    expect: different
    role: exploratory
  which-costs-more:
    statement: One of the two costs more than the other.
    measure: first_pass
    factorial: {<<: *design, term: a_minus_b}
    expect: different
    role: exploratory

figures:
  - {kind: factorial, measure: first_pass}
  - {kind: forest}
  - {kind: dots, measure: tokens}

published:
  - credit: Conner (2026), on one hosted model and another task
    url: https://doi.org/10.5281/zenodo.21960351
    results:
      - "Correct first passes, of 32: 25 with neither, 21 and 19 with one of the two, 8 with both."
      - "Main effects in log odds: −1.05 for the tool schema, −1.32 for the orientation line."
