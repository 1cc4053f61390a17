format: 1
name: pilot-smollm2-135m-instruct
title: "Pilot: one fact among rivals"
question: "Does a small model answer better from the one note that governs a service than from a document in which\
  \ every other service answers the same question?"
seed: pilot
repetitions: 30
attempts: 2
clean_commit: false
workload:
  kind: lookup
  corpus:
    seed: pilot
    services: 30
    decisions: 3
    rules: 0
    notes: 0
    background: 0
  knowledge: full
  addressed: true
  targets: 10
  prompt: "What is the $key of $service? Give only the value."
worker:
  model:
    provider: openai
    name: "SmolLM2-135M-Instruct"
    context_window: 4096
    max_output: 40
    temperature: 0.0
    top_p: null
    reasoning_effort: null
    stream: false
    output_cap_field: null
    extra_body: {}
    timeout_seconds: 600.0
    retries: 4
    prices: null
    habits:
      follows_notice: 0.9
      searches_unasked: 0.3
      pages_on: 0.6
      guesses: 0.5
      slips: 0.02
  agent:
    kind: loop
  system: "You answer questions about a software project. Be brief."
  limits:
    turns: 1
    tokens: 2000000
    seconds: 3600.0
    characters: 200000
arms:
  bare:
    channels: []
    workload: {}
    repetitions: null
    levels: {}
  flat-10:
    channels:
    - kind: flat_file
      path: "AGENTS.md"
      delivery: inline
    workload:
      corpus:
        seed: pilot
        services: 10
        decisions: 3
        rules: 0
        notes: 0
        background: 0
    repetitions: null
    levels: {}
  flat-30:
    channels:
    - kind: flat_file
      path: "AGENTS.md"
      delivery: inline
    workload: {}
    repetitions: null
    levels: {}
  capsule:
    channels:
    - kind: touch
      resurface: true
      on_prompt: true
    workload: {}
    repetitions: null
    levels: {}
  ranked:
    channels:
    - kind: recommend
      line: capsule
      standout: 1.0
      threshold: null
      consumed_floor: true
      on_prompt: true
      retriever:
        kind: sparse
    workload:
      addressed: false
    repetitions: null
    levels: {}
controls: []
derived: {}
measures:
  stated:
    count: null
    sum: null
    max: null
    min: null
    match: null
    record: null
    carriage: null
    find: decisions
    ratio: null
    all: null
    where:
      type: message
      origin: model
    distinct: null
    followed_by: null
    after: null
    pick: null
    outcome: null
    against: null
    recorded: null
    carried: null
    scoped: null
    only_if: null
    range:
    - 0.0
    - 1.0
    label: "Stated the value"
  rivals:
    count: null
    sum: null
    max: null
    min: null
    match: null
    record: null
    carriage: null
    find: rivals
    ratio: null
    all: null
    where:
      type: message
      origin: model
    distinct: null
    followed_by: null
    after: null
    pick: null
    outcome: null
    against: null
    recorded: null
    carried: null
    scoped: null
    only_if: null
    range: null
    label: "Other services' values stated"
  correct:
    count: null
    sum: null
    max: null
    min: null
    match: null
    record: null
    carriage: null
    find: null
    ratio: null
    all:
      stated: 1
      rivals: 0
    where: null
    distinct: null
    followed_by: null
    after: null
    pick: null
    outcome: null
    against: null
    recorded: null
    carried: null
    scoped: null
    only_if: null
    range: null
    label: "Stated the value and no rival"
  delivered:
    count: null
    sum: null
    max: null
    min: null
    match: null
    record: null
    carriage: null
    find: decisions
    ratio: null
    all: null
    where:
      type: message
      origin: notice
    distinct: null
    followed_by: null
    after: null
    pick: null
    outcome: null
    against: null
    recorded: null
    carried: null
    scoped: null
    only_if: null
    range:
    - 0.0
    - 1.0
    label: "Value delivered"
  tokens:
    count: null
    sum: tokens
    max: null
    min: null
    match: null
    record: null
    carriage: null
    find: null
    ratio: null
    all: null
    where:
      type: usage
    distinct: null
    followed_by: null
    after: null
    pick: null
    outcome: null
    against: null
    recorded: null
    carried: null
    scoped: null
    only_if: null
    range: null
    label: "Tokens"
claims:
  capsule-over-flat-30:
    statement: "The governing capsule gives more right answers than a document of 30 services."
    measure: correct
    method: paired_risk_difference
    arm: capsule
    best_of: null
    factorial: null
    baseline: flat-30
    expect: higher
    against: null
    margin: null
    role: confirmatory
    family: against-flat
    scale: linear
    cluster: false
    assume:
      effect: null
      sd: null
      rates:
      - 0.9
      - 0.5
  capsule-over-flat-10:
    statement: "The governing capsule gives more right answers than a document of 10 services."
    measure: correct
    method: paired_risk_difference
    arm: capsule
    best_of: null
    factorial: null
    baseline: flat-10
    expect: higher
    against: null
    margin: null
    role: confirmatory
    family: against-flat
    scale: linear
    cluster: false
    assume:
      effect: null
      sd: null
      rates:
      - 0.9
      - 0.5
  capsule-over-bare:
    statement: "The governing capsule gives more right answers than no memory."
    measure: correct
    method: paired_risk_difference
    arm: capsule
    best_of: null
    factorial: null
    baseline: bare
    expect: higher
    against: null
    margin: null
    role: confirmatory
    family: against-bare
    scale: linear
    cluster: false
    assume:
      effect: null
      sd: null
      rates:
      - 0.5
      - 0.01
  ranked-over-bare:
    statement: "The three best-ranked notes give more right answers than no memory."
    measure: correct
    method: paired_risk_difference
    arm: ranked
    best_of: null
    factorial: null
    baseline: bare
    expect: higher
    against: null
    margin: null
    role: confirmatory
    family: against-bare
    scale: linear
    cluster: false
    assume:
      effect: null
      sd: null
      rates:
      - 0.5
      - 0.01
  flat-10-over-bare:
    statement: "A document of 10 services gives more right answers than no memory."
    measure: correct
    method: paired_risk_difference
    arm: flat-10
    best_of: null
    factorial: null
    baseline: bare
    expect: higher
    against: null
    margin: null
    role: confirmatory
    family: against-bare
    scale: linear
    cluster: false
    assume:
      effect: null
      sd: null
      rates:
      - 0.5
      - 0.01
  flat-30-over-bare:
    statement: "A document of 30 services gives more right answers than no memory."
    measure: correct
    method: paired_risk_difference
    arm: flat-30
    best_of: null
    factorial: null
    baseline: bare
    expect: higher
    against: null
    margin: null
    role: confirmatory
    family: against-bare
    scale: linear
    cluster: false
    assume:
      effect: null
      sd: null
      rates:
      - 0.5
      - 0.01
families:
  against-bare:
    procedure: holm
  against-flat:
    procedure: holm
analysis:
  alpha: 0.05
  level: 0.95
  missing: complete_pairs
figures:
- kind: forest
  measure: null
  against: null
  factor: null
  arms: null
  caption: ""
- kind: tradeoff
  measure: correct
  against: tokens
  factor: null
  arms: null
  caption: ""
published: []
prior_runs: []
replicates:
  name: pilot
  lock: "84ad56774f35509994bb40b1dde417c5ebc805b607a2e486e059516cfe5876cc"
  run_id: "1f0828e3009dd411"
