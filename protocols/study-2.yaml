format: 2
name: study-2
title: "Study 2: where reading the whole document stops working"
question: >-
  As the same kind of knowledge grows from one page to sixteen read windows, when do addresses overtake
  one flat document?
seed: study-2
repetitions: 15

workload:
  kind: decisions
  corpus: {include: ../corpora/project-259kb.yaml}
  prompt: {include: ../studies/ticket.md}
  read_window: 16000

worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 40, tokens: 2000000}

measures: {include: ../studies/decisions-measures.yaml}

arms: {bare: bare, journal: journal, flat: flat, pull: pull, push: push}

factors:
  size:
    arms: [flat, pull, push]
    levels:
      small: {workload: {corpus: {include: ../corpora/project-0.7kb.yaml}}}
      medium: {workload: {corpus: {include: ../corpora/project-52kb.yaml}}}
      large: {workload: {corpus: {include: ../corpora/project-259kb.yaml}}}

families:
  addressing: {procedure: holm}
  surfacing: {procedure: holm}

claims:
  addressed-large: &addressed
    statement: At 259 KB, push gets more decisions right than the flat document.
    measure: decisions
    arm: push-large
    baseline: flat-large
    expect: higher
    family: addressing
    assume: {effect: 2, sd: 2}
  addressed-medium:
    <<: *addressed
    statement: At 52 KB, push gets more decisions right than the flat document.
    arm: push-medium
    baseline: flat-medium
  addressed-small:
    <<: *addressed
    statement: At 0.7 KB, push gets more decisions right than the flat document.
    arm: push-small
    baseline: flat-small
  surfacing-large: &surfacing
    <<: *addressed
    statement: At 259 KB, push gets more decisions right than pull.
    baseline: pull-large
    family: surfacing
  surfacing-medium:
    <<: *surfacing
    statement: At 52 KB, push gets more decisions right than pull.
    arm: push-medium
    baseline: pull-medium
  surfacing-small:
    <<: *surfacing
    statement: At 0.7 KB, push gets more decisions right than pull.
    arm: push-small
    baseline: pull-small
  price-large:
    statement: At 259 KB, push takes fewer tokens than the flat document.
    measure: tokens
    scale: log
    arm: push-large
    baseline: flat-large
    expect: lower
    assume: {effect: 0.3, sd: 1}
  flat-scoped-delivery:
    statement: How many of the five answers reach the worker with their scope, from the 259 KB document.
    measure: scoped_delivery
    arm: flat-large
    role: exploratory
  scored-having-asked:
    statement: The share of large pull cells that score, among those that asked for the decisive address.
    measure: scored_if_asked
    method: wilson
    arm: pull-large
    role: exploratory
  scored-without-asking:
    statement: The share of large pull cells that score, among those that did not ask.
    measure: scored_if_not_asked
    method: wilson
    arm: pull-large
    role: exploratory

figures:
  - {kind: crossover, measure: decisions, factor: size}
  - {kind: forest}
  - {kind: tradeoff, measure: decisions, against: tokens}

published:
  - credit: Conner (2026), on one hosted model and another corpus
    url: https://doi.org/10.5281/zenodo.21960351
    results:
      - "At 259 KB, decisions of 5, flat and addressed: 1.47 and 4.93."
      - "Scoped delivery from the 259 KB document: 0.33 of 5."
      - "Cells that scored: 15 of 15 that asked for the address, and 0 of 30 that did not."
