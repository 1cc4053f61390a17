# The store's channels, and most kinds of measure and of claim.
format: 1
name: decisions
title: Decisions
question: Which channel brings the most settings?
seed: decisions
repetitions: 3
workload:
  kind: decisions
  corpus: {seed: shop, services: 4, rules: 6, notes: 4, background: 1}
arms:
  bare: bare
  flat: flat
  journal: journal
  pull: pull
  push: push
  recommend: [push, {kind: recommend, standout: 1}]
  hint: [pull, {kind: relevance, scorer: lexical}]
  decoy:
    channels: [push, {kind: recommend, line: name, consumed_floor: false}]
    workload: {knowledge: decoy}
    repetitions: 2
measures: {include: shipped/decisions-measures.yaml}
families:
  holm: {procedure: holm}
  bonferroni: {procedure: bonferroni}
claims:
  sign-flip: &contrast {measure: decisions, arm: push, baseline: bare, expect: higher, family: holm}
  permutation: {<<: *contrast, method: permutation, arm: flat}
  best-of: {measure: decisions, best_of: [journal, pull, hint], baseline: bare, expect: higher}
  paired-t: &price {measure: tokens, method: paired_t, arm: push, baseline: bare, expect: different}
  welch: {<<: *price, method: welch_t, arm: decoy, family: bonferroni}
  ratio: {<<: *price, scale: log, family: bonferroni}
  paired-normal: {measure: tokens, method: paired_normal, arm: pull, baseline: flat, role: exploratory}
  equivalent: {measure: calls, arm: recommend, baseline: push, expect: equivalent, margin: 5}
  paired-risk: &risk {measure: end_to_end, method: paired_risk_difference, arm: recommend, baseline: bare}
  risk: {<<: *risk, method: risk_difference}
  wilson: {measure: asked, method: wilson, arm: push, expect: higher, against: 0.2}
  mean: {measure: tokens, arm: flat}
  median: {measure: tokens, method: median, arm: flat}
  cluster-mean: {measure: tokens, method: cluster_mean, arm: flat}
  clustered: {<<: *price, cluster: true}
  factorial:
    measure: end_to_end
    factorial: {neither: pull, a_only: push, b_only: hint, both: recommend, term: interaction}
figures:
  - {kind: forest, measure: decisions}
  - {kind: standout}
published:
  - {credit: A made-up result, results: [It is here to be shown apart.]}
prior_runs: [{cells: 3, note: A made-up trial.}]
