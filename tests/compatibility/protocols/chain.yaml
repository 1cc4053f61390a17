format: 1
name: chain
seed: chain
repetitions: 1
workload:
  kind: chain
  chains:
    payouts: {include: shipped/payouts}
worker:
  model: {habits: {follows_notice: 1, slips: 0}}
  limits: {turns: 120}
arms:
  check-back: [push, check_back]
  inert: {channels: [inert], workload: {sessions: [recall]}}
  cold-probe: {workload: {sessions: [probe]}}
  cold-recall: {workload: {sessions: [recall]}}
controls: [cold-probe, cold-recall]
derived:
  traps: {arm: cold-probe, where: {type: check, stage: probe, passed: false}, names: name, share: 0.5}
  guessable:
    arm: cold-recall
    where: &answer {type: message, session: recall, origin: model, aside: null}
    answered: true
    demotes: true
measures:
  traps_faced: {count: {type: check, stage: probe, name: {among: traps}}}
  traps_sprung: {count: {type: check, stage: probe, name: {among: traps}, passed: false}}
  trap_avoided: {all: {traps_sprung: 0}, only_if: {traps_faced: {at_least: 1}}}
  rule: {match: rule, where: *answer, range: [0, 1]}
  detail: {match: detail, where: *answer, range: [0, 1]}
  check_backs: {count: {type: surfacing, channel: check_back}}
  carried: {sum: carried, where: {type: audit, before: probe}}
claims:
  avoided: {measure: trap_avoided, method: wilson, arm: check-back}
  recalled: {measure: rule, method: paired_risk_difference, arm: check-back, baseline: inert, expect: higher}
figures: [{kind: forest}]
