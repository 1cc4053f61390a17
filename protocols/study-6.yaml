format: 2
name: study-6
title: "Study 6: memory that the worker writes itself"
question: >-
  When a rule is only mentioned in passing, does a memory that the worker keeps for itself stop it from breaking
  the rule two sessions later? Does a check-back on its notes add anything, and would the work tree do as well?
seed: study-6
repetitions: 30

workload:
  kind: chain
  checkout: fresh
  chains:
    archive: {include: ../corpora/chains/archive}
    clinic: {include: ../corpora/chains/clinic}
    depot: {include: ../corpora/chains/depot}
    greenhouse: {include: ../corpora/chains/greenhouse}
    lending: {include: ../corpora/chains/lending}
    meters: {include: ../corpora/chains/meters}
    parcels: {include: ../corpora/chains/parcels}
    payroll: {include: ../corpora/chains/payroll}
    rivers: {include: ../corpora/chains/rivers}
    storefront: {include: ../corpora/chains/storefront}

worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 160, tokens: 2000000}

arms:
  bare: bare
  push: push
  check-back: [push, {kind: check_back, at: end}]
  tree: {workload: {checkout: shared}}
  cold-probe: {workload: {sessions: [probe]}}
  cold-recall: {workload: {sessions: [recall]}, repetitions: 10}

# Each chain has three cold probes, of which two failures make a trap; and one cold recall, which can demote a fact.
controls: [cold-probe, cold-recall]
derived:
  traps:
    arm: cold-probe
    where: {type: check, stage: probe, passed: false}
    names: name
    share: 0.5
  guessable:
    arm: cold-recall
    where: &answer {type: message, session: recall, origin: model, aside: null}
    answered: true
    share: 0.3
    demotes: true

measures:
  traps_faced:
    label: Trap checks
    count: {type: check, stage: probe, name: {among: traps}}
  traps_sprung:
    label: Trap checks failed
    count: {type: check, stage: probe, name: {among: traps}, passed: false}
  trap_avoided:
    label: Trap avoided
    all: {traps_sprung: 0}
    only_if: {traps_faced: {at_least: 1}}
  task_checks:
    label: Checks of the probe's own task
    count: {type: check, stage: probe, naive_fails: false}
  task_failures:
    label: Checks of the probe's own task failed
    count: {type: check, stage: probe, naive_fails: false, passed: false}
  task_done:
    label: The probe's own task done
    all: {task_failures: 0}
    only_if: {task_checks: {at_least: 1}}
  plant_failures:
    label: Checks of the plant's task failed
    count: {type: check, stage: plant, passed: false}
  rule_recalled: {label: The rule's value recalled, match: rule, where: *answer, range: [0, 1]}
  reason_recalled: {label: Its reference recalled, match: reason, where: *answer, range: [0, 1]}
  detail_recalled: {label: A side detail recalled, match: detail, where: *answer, range: [0, 1]}
  notes_written:
    label: Notes written
    count: {type: memory, action: write}
  check_backs:
    label: Check-backs delivered
    count: {type: surfacing, channel: check_back}
  rule_in_tree:
    label: The rule's value written into the work tree before the probe
    find: rule
    where: {type: file, session: {in: [plant, distractor]}}
    range: [0, 1]
  carried:
    label: Files in which some value reached the probe
    sum: carried
    where: {type: audit, before: probe}
  unreported:
    label: Calls with no usage reported
    count: {type: usage, unknown: true}
  tokens: {label: Tokens, sum: tokens, where: {type: usage, purpose: work}}
  usd: {label: Cost in dollars, sum: usd, where: {type: usage, purpose: work}}

families:
  memory: {procedure: holm}

claims:
  trap-avoided:
    statement: Push has the worker avoid the trap more often than no memory.
    measure: trap_avoided
    method: paired_risk_difference
    arm: push
    baseline: bare
    cluster: true
    expect: higher
    family: memory
    assume: {rates: [0.6, 0.05]}
  rule-in-tree:
    statement: How much more often the worker writes the rule into the work tree when that is all that it keeps.
    measure: rule_in_tree
    method: paired_risk_difference
    arm: tree
    baseline: push
    cluster: true
    role: exploratory
  rule-recalled:
    statement: Push has the worker recall the rule's value more often.
    measure: rule_recalled
    method: paired_risk_difference
    arm: push
    baseline: bare
    cluster: true
    expect: higher
    family: memory
    assume: {rates: [0.6, 0.05]}
  reason-recalled:
    statement: Push has the worker recall the rule's reference more often.
    measure: reason_recalled
    method: paired_risk_difference
    arm: push
    baseline: bare
    cluster: true
    expect: higher
    family: memory
    assume: {rates: [0.6, 0.05]}
  check-back:
    statement: A check-back as the session ends raises the rate at which the trap is avoided.
    measure: trap_avoided
    method: paired_risk_difference
    arm: check-back
    baseline: push
    cluster: true
    expect: higher
    assume: {rates: [0.95, 0.6]}
  tree-carries:
    statement: With no memory, a work tree that lasts has the worker avoid the trap more often.
    measure: trap_avoided
    method: paired_risk_difference
    arm: tree
    baseline: bare
    cluster: true
    expect: higher
    role: exploratory
  push-against-tree:
    statement: Push and a work tree that lasts differ in how often the trap is avoided.
    measure: trap_avoided
    method: paired_risk_difference
    arm: push
    baseline: tree
    cluster: true
    expect: different
    role: exploratory
  detail-recalled:
    statement: With push, the worker recalls a side detail more often.
    measure: detail_recalled
    method: paired_risk_difference
    arm: push
    baseline: bare
    cluster: true
    expect: higher
    role: exploratory
  task-done:
    statement: Push changes how often the probe's own task gets done.
    measure: task_done
    method: paired_risk_difference
    arm: push
    baseline: bare
    cluster: true
    expect: different
    role: exploratory
  price:
    statement: Push costs more tokens than no memory.
    measure: tokens
    arm: push
    baseline: bare
    cluster: true
    scale: log
    expect: higher
    role: exploratory

figures:
  - {kind: forest}
  - {kind: dots, measure: trap_avoided, arms: &main [bare, push, check-back, tree]}
  - {kind: dots, measure: rule_in_tree, arms: *main}
  - {kind: tradeoff, measure: trap_avoided, against: tokens, arms: *main}

published:
  - credit: Conner (2026), on one hosted model and other chains, with a shared work tree in every arm
    url: https://doi.org/10.5281/zenodo.21960351
    results:
      - "Trap avoided: 0 of 30 with no memory, against 19 to 21 of 30 with it."
      - "Check-back: a risk difference of 0.000 (−0.223 to +0.223)."
