format: 2
name: ledger
title: "The seeded ledger: what survives when the window is shed"
question: >-
  When a long session outgrows its window, which way of shedding it keeps the values that were only ever
  said in the conversation?
seed: ledger
repetitions: 15

# The files and the budget are a sixteenth of the published size. See docs/reference/ledger.md for the full size.
workload: {kind: ledger, stages: 64, stage_characters: 3000, look_alikes: 47}

worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 600, tokens: 8000000, seconds: 21600}

# Every arm is told its window, and keeps about a fifth of it at a shedding. The latest turn is spared only if it
# fits what the arm keeps word for word: that fifth, or under compaction the 8% that is not summary.
arms:
  folding: [&folding {kind: folding, budget: &budget 15720, announce: true, latest: 0.2, brief: 400, steering: true}]
  briefs-only: [{<<: *folding, recovery: false}]
  compaction: [&compaction {kind: compaction, budget: *budget, announce: true, latest: 0.08}]
  # Pi, which ran the published sessions, shows its summariser the first 2,000 characters of each result.
  clipped: [{<<: *compaction, clip: 125}]
  truncation: [{kind: truncation, budget: *budget, announce: true, latest: 0.2}]

measures: {include: ../studies/ledger/measures.yaml}

families:
  finishing: {procedure: holm}
  recall: {procedure: holm}

claims:
  finishes:
    statement: More cells reach the end block with folding than with a compaction that clips results.
    measure: reached_end
    method: paired_risk_difference
    arm: folding
    baseline: clipped
    expect: higher
    family: finishing
    assume: {rates: [0.95, 0.3]}
  end-block:
    statement: Where both reach the end block, folding answers more of it than compaction.
    measure: end_block
    arm: folding
    baseline: compaction
    expect: higher
    family: recall
    assume: {effect: 8, sd: 7}
  records:
    statement: Folding records more of the joins correctly than compaction.
    measure: records_correct
    arm: folding
    baseline: compaction
    expect: higher
    family: recall
    assume: {effect: 2, sd: 1.5}
  recovery:
    statement: Where both reach the end block, folding answers more of it with recovery calls than without.
    measure: end_block
    arm: folding
    baseline: briefs-only
    expect: higher
    family: recall
    assume: {effect: 8, sd: 7}
  summary:
    statement: Where both reach the end block, compaction answers more of it than truncation.
    measure: end_block
    arm: compaction
    baseline: truncation
    expect: higher
    family: recall
    assume: {effect: 8, sd: 7}
  finishes-unclipped:
    statement: The cells that reach the end block with folding, less those with a summariser that reads everything.
    measure: reached_end
    method: paired_risk_difference
    arm: folding
    baseline: compaction
    role: exploratory
  price:
    statement: The tokens of folding, as a multiple of those of compaction, summaries included.
    measure: tokens
    arm: folding
    baseline: compaction
    scale: log
    role: exploratory

  # Of 15 cells, only 15 put the lower limit above 0.75. So each is supported only if every cell shed.
  folding-shed: &shed
    statement: More than three in four cells of folding shed their window.
    measure: shed
    method: wilson
    arm: folding
    expect: higher
    against: 0.75
    assume: {rates: [1]}
  briefs-only-shed:
    <<: *shed
    statement: More than three in four cells of briefs-only shed their window.
    arm: briefs-only
  compaction-shed:
    <<: *shed
    statement: More than three in four cells of compaction shed their window.
    arm: compaction
  clipped-shed:
    <<: *shed
    statement: More than three in four cells of clipped shed their window.
    arm: clipped
  truncation-shed:
    <<: *shed
    statement: More than three in four cells of truncation shed their window.
    arm: truncation

figures:
  - {kind: forest}
  - {kind: timeline}
  - {kind: carriage, measure: visible_raw}
  - {kind: dots, measure: end_block}
  - {kind: tradeoff, measure: end_block, against: tokens}

published:
  - credit: Conner (2026), two runs an arm on one hosted model, at sixteen times this size
    url: https://doi.org/10.5281/zenodo.21980747
    results:
      - "Stages delivered: 64 and 64 with folding; 39 and 56 with compaction."
      - "Joins recorded: 8 of 8 correct with folding; 8 of 8 unknown with compaction."
      - "End block with folding: 60 of 60, of which 53 were visible raw and 7 recoverable. Compaction never reached it."
