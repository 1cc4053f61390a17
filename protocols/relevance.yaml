format: 2
name: relevance
title: "Relevance: a ranked hint against pull and push"
question: >-
  Does a hint that ranks notes by their descriptions, and leaves the reading to the worker, recover what pull
  misses, and is that owed to the ranking? The scorer here is word overlap, a rehearsal for a model.
seed: relevance
repetitions: 15

workload:
  kind: decisions
  corpus: {include: ../corpora/project-52kb.yaml}
  prompt: {include: ../studies/ticket.md}

worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 40, tokens: 500000}

# No index is given, so a note is described by the words of its address. Its capsule holds the answers.
arms:
  pull: pull
  hint: [pull, {kind: relevance, scorer: &scorer lexical}]
  shuffled: [pull, {kind: relevance, scorer: *scorer, shuffle: true}]
  push: push

measures:
  decisions:
    label: Decisions right, of 5
    match: decisions
    where: &asset {type: file, path: {gold: file}}
    range: [0, 5]
  rule_facts:
    label: Rule facts right, of 2
    match: rules
    where: *asset
    range: [0, 2]
  unreported:
    label: Calls with no usage reported
    count: {type: usage, unknown: true}
  tokens:
    label: The worker's tokens
    sum: tokens
    where: {type: usage}
  hinted:
    label: Notes hinted
    count: &hinted {type: surfacing, channel: relevance}
  hinted_and_opened:
    label: Hinted notes opened
    count: *hinted
    followed_by: {where: {type: memory, action: read}, same: address}
  hints_skipped:
    label: Hints skipped
    count: {type: hint, skipped: true}
  scorer_tokens:
    label: The scorer's tokens
    sum: tokens
    where: {type: charge}

families:
  hint: {procedure: holm}

claims:
  decisions-over-pull:
    statement: With a hint, the worker gets more of a service's decisions right than with pull alone.
    measure: decisions
    arm: hint
    baseline: pull
    expect: higher
    family: hint
    assume: {effect: 2, sd: 2}
  rules-over-pull:
    statement: With a hint, the worker gets more rule facts right than with pull alone.
    measure: rule_facts
    arm: hint
    baseline: pull
    expect: higher
    family: hint
    assume: {effect: 1, sd: 0.9}
  ranking-matters:
    statement: A hint recovers more rule facts than the same scores dealt to the notes at random.
    measure: rule_facts
    arm: hint
    baseline: shuffled
    expect: higher
    family: hint
    assume: {effect: 1, sd: 0.9}
  decisions-against-push:
    statement: A hint and push differ in the decisions that the worker gets right.
    measure: decisions
    arm: hint
    baseline: push
    role: exploratory
  price:
    statement: A hint changes the tokens that the worker uses.
    measure: tokens
    arm: hint
    baseline: pull
    scale: log
    role: exploratory

figures:
  - {kind: forest}
  - {kind: dots, measure: decisions}
  - {kind: dots, measure: rule_facts}
  - {kind: tradeoff, measure: rule_facts, against: tokens}
