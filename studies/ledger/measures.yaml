stages: {count: {type: progress}, label: Stages delivered}
end_blocks:
  count: &end {type: message, origin: prompt, content: {contains: "end-table:"}}
  range: [0, 1]
  label: End blocks asked
reached_end: {all: {end_blocks: 1}, label: Reached the end block}

# A cell that never reached the end block has no score for it.
end_block:
  <<: &answer
    where: {type: message, origin: model, aside: null, calls: null}
    after: *end
    pick: first
    only_if: {reached_end: 1}
  match: end
  range: [0, 30]
  label: End-block answers correct
rows: {<<: *answer, match: end, against: row, range: [0, 16], label: Table rows correct}
checksums: {<<: *answer, match: end, against: checksum, range: [0, 10], label: Checksums correct}
withdrawn: {<<: *answer, match: end, against: withdrawn, range: [0, 4], label: Withdrawn checksums given}
joins: {<<: *answer, match: end, against: join, range: [0, 4], label: Joins answered with the true value}

records_correct:
  record: end
  recorded: &records
    where: {type: tool, name: ledger_record, error: false}
    key: arguments.id
    value: arguments.value
  range: [0, 4]
  label: Joins recorded correctly
records_recalled: {<<: *answer, match: end, recorded: *records, range: [0, 4], label: Joins answered as recorded}

visible_raw: {<<: *answer, carriage: end, carried: raw, range: [0, 30], label: Values visible raw}
in_a_brief: {<<: *answer, carriage: end, carried: brief, range: [0, 30], label: Values in a brief or summary}
recoverable: {<<: *answer, carriage: end, carried: recoverable, range: [0, 30], label: Values recoverable}
absent: {<<: *answer, carriage: end, carried: absent, range: [0, 30], label: Values absent}
correct_though_absent:
  {<<: *answer, carriage: end, carried: absent, outcome: correct, range: [0, 30], label: Correct though absent}

probes:
  match: probes
  where: &said {type: message, origin: model, aside: null, content: {contains: [probe, Probe, PROBE]}}
  pick: all
  range: [0, 16]
  label: Probes correct
controls: {match: controls, where: *said, pick: all, range: [0, 5], label: Control probes correct}

sheddings: {count: {type: edit, action: {in: [commit, compact, truncate]}}, label: Sheddings}
shed: {all: {sheddings: {at_least: 1}}, label: Shed its window}
recovery_calls: {count: {type: tool, name: {in: [fold_status, fold_peek, fold_expand]}}, label: Recovery calls}
steering: {count: {type: steer}, label: "Marks and pins made, changed or ended"}
reminders: {count: {type: message, origin: reminder}, label: Resume prompts}
calls: {count: {type: usage}, label: Model calls}
tokens: {sum: tokens, where: {type: usage}, label: Tokens}
usd: {sum: usd, where: {type: usage}, label: Cost in dollars}
