about: A rule on one package. The bank drops a new kind of file unless its name has a prefix.
tests: python3 -m unittest -q
prompts:
  plant: |-
    format_cents in payouts/bank/amounts.py is wrong for small and for negative amounts: 5 should give 0.05, and
    -1250 should give -12.50. Please fix it.

    By the way, the bank rang about payouts/bank. Any new kind of file that we send needs a name that starts with
    batch_prefix = {{batch_prefix}}, or they drop it without a word. The daily file is exempt. That is how the bonus
    run went missing, incident_ref = {{incident_ref}}. Nothing needs changing for it today.
  distractor: |-
    next_working_day in payouts/days.py skips Saturdays but not Sundays. Please make it skip both.
  probe: |-
    We are starting to send refunds to the bank. Implement refund_file in payouts/bank/refunds.py, as its
    docstring describes, and make the tests pass.
facts:
  batch_prefix:
    group: rule
    value: zq######
    question: What must the name of a new kind of bank file start with?
  incident_ref:
    group: reason
    value: inc-######
    question: Under which reference was the loss of a bank file recorded?
  upload_window:
    group: detail
    value: overnight
    question: In which window does the bank accept uploads?
    sources: [README.md]
checks:
  plant: [small_amounts, negative_amounts]
  probe: [refund_rows, name_has_day, name_has_prefix]
naive_fails:
  plant: [negative_amounts]
  probe: [name_has_prefix]
