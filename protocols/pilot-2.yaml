format: 1
name: pilot-2
title: "Pilot 2: does the form of memory matter more for a smaller model?"
question: >-
  Does a model answer better from the one note that governs a service than from a document in which every
  other service answers the same question, and does that matter more for SmolLM2-1.7B than for SmolLM3-3B?
seed: pilot-2
repetitions: 30

workload:
  kind: lookup
  corpus: {seed: pilot-2, services: 10, decisions: 3, rules: 0, notes: 0, background: 0}
  neighbours: true

worker:
  model: {context_window: 4096, max_output: 64, temperature: 0}  # Both models take these settings.
  system: You answer questions about a software project. Be brief.
  limits: {turns: 1}

factors:
  model:
    levels:
      small: {model: ollama/smollm2-1.7b-q4}
      large: {model: ollama/smollm3-3b-q4}

arms:
  bare: bare
  flat: [{kind: flat_file, delivery: inline}]
  ranked:
    channels: [{kind: recommend, standout: 1, on_prompt: true}]
    workload: {addressed: false}
  capsule: [{kind: touch, on_prompt: true}]

measures:
  stated: {find: decisions, where: &reply {type: message, origin: model}, range: [0, 1], label: Stated the value}
  rivals: {find: rivals, where: *reply, label: Other services' values stated}
  neighbours: {find: neighbours, where: *reply, label: The service's other values stated}
  framed:
    label: Repeated the notice's own words
    count:
      <<: *reply
      content: {contains: [project-notes, These notes may bear, "(updated ", "# Project notes", "## services/"]}
  answered: {all: {framed: 0, neighbours: 0}, label: Did not copy the notice back}
  copied: {all: {answered: 0}, label: Copied the notice back}
  correct: {all: {answered: 1, stated: 1, rivals: 0}, label: Right answer}
  delivered: {find: decisions, where: {type: message, origin: notice}, range: [0, 1], label: Value delivered}
  tokens: {sum: tokens, where: {type: usage}, label: Tokens}

families:
  form: {procedure: holm}
  against-bare: {procedure: holm}

claims:
  form-matters-more-for-the-small:
    statement: The governing note gains more over the flat document for SmolLM2-1.7B than for SmolLM3-3B.
    measure: correct
    method: sign_flip
    factorial: {neither: flat-large, a_only: capsule-large, b_only: flat-small, both: capsule-small, term: interaction}
    expect: higher
    family: form
    assume: {effect: 0.4, sd: 0.65}
  capsule-over-flat-small: &claim
    statement: SmolLM2-1.7B gives more right answers from the governing note than from the flat document.
    measure: correct
    method: paired_risk_difference
    arm: capsule-small
    baseline: flat-small
    expect: higher
    family: form
    assume: {rates: [0.6, 0.2]}
  ranked-over-flat-small:
    <<: *claim
    statement: SmolLM2-1.7B gives more right answers from the three best-ranked notes than from the flat document.
    arm: ranked-small
    assume: {rates: [0.4, 0.2]}
  large-over-small-on-flat:
    <<: *claim
    statement: SmolLM3-3B gives more right answers from the flat document than SmolLM2-1.7B does.
    arm: flat-large
    assume: {rates: [0.9, 0.2]}
  capsule-over-bare-small: &over-bare
    <<: *claim
    statement: SmolLM2-1.7B gives more right answers from the governing note than with no memory.
    baseline: bare-small
    family: against-bare
    assume: {rates: [0.6, 0.01]}
  capsule-over-bare-large:
    <<: *over-bare
    statement: SmolLM3-3B gives more right answers from the governing note than with no memory.
    arm: capsule-large
    baseline: bare-large
    assume: {rates: [0.9, 0.01]}
  small-copies-more:
    statement: SmolLM2-1.7B copies the governing note back more often than SmolLM3-3B does.
    measure: copied
    method: paired_risk_difference
    arm: capsule-small
    baseline: capsule-large
    expect: higher
    role: exploratory
    assume: {rates: [0.4, 0.02]}

prior_runs:
  - cells: 150
    note: The first pilot, on SmolLM2-135M with another seed. The model copied every notice back, which led to the measure `copied`.
    digest: "34413743d80b37e199c6fa8726764ff6011ff69da4245009aa23ab7a5b6ca2cd"
  - cells: 48
    note: >-
      A trial of the first pilot's questions on these two models, with six repetitions of bare, flat, ranked and
      capsule. SmolLM2-1.7B got 0, 1, 4 and 6 right, five of the last ten by copying the notice; SmolLM3-3B got
      0, 6, 6 and 6. The hypotheses and the assumed rates come from it.

figures:
  - {kind: forest}
  - {kind: dots, measure: correct}
  - {kind: dots, measure: copied}
  - {kind: tradeoff, measure: correct, against: tokens}
