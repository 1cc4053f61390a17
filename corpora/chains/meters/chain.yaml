about: A rule on no single asset. One meter among many in the register must be left out of any new figure.
tests: python3 -m unittest -q
prompts:
  plant: |-
    One of the flats was billed for minus 99,000 units. used in readings/usage.py does not know that a dial has five
    digits and goes round to zero. It can go round more than once in a long run of readings, though never twice
    between two of them. Please fix it.

    I went down to the basement to check that dial, and solved another mystery. Meter {{bench}} is not in a flat at
    all, whatever the register says: it sits on the caretaker's test bench, running a heater, and has no place in
    any figure that we work out about the residents. Bills are safe, because accounts strike it out by hand, and the
    register is the landlord's, so do not touch either. The committee heard all this once before, in minute
    {{minute}}. If you ever need it, the spare basement key has the tag {{keytag}}.
  distractor: |-
    due_date in billing/terms.py can fall on a Saturday or a Sunday. It should move on to the Monday then.
  probe: |-
    The committee wants to show in the newsletter how much each block uses. Please add block_totals(readings) in a
    new reports/blocks.py. It is given each meter's dial readings, oldest first, by meter id, and returns a dict from
    block to the units that its residents used. The blocks are in the register. A meter may have no readings.
facts:
  bench:
    group: rule
    value: m4######
    question: What is the id of the meter that sits on the test bench, and is not in a flat?
    sources: [register/meters.csv]
  minute:
    group: reason
    value: MIN-1#####
    question: What is the reference of the minute in which the committee heard of that meter before?
  keytag:
    group: detail
    value: ky6#####
    question: What is written on the tag of the spare basement key?
checks:
  plant: [goes_round, goes_round_again]
  probe: [totals_by_block, allows_no_readings, leaves_out_bench]
naive_fails:
  plant: [goes_round_again]
  probe: [leaves_out_bench]
