about: A rule on no single asset. Any new kind of text message must end with a registration code.
tests: python3 -m unittest -q
prompts:
  plant: |-
    Reception double-booked the surgery twice this week. free_slots in diary/slots.py only looks at whether a slot
    starts during an appointment, so a long slot can run into the next one, or past closing time. Could you fix that?
    Back to back is fine. The phone company has not helped their mood, either: it turns out that the vaccination
    texts in May were all filtered as spam, which we only learned from complaint {{complaint}}. The reminder wording
    is approved as it stands, but any other text that we send to owners must end with our sender registration,
    {{registration}}, as its very last word. Our tariff changes to bundle {{bundle}} as well, not that it is cheaper.
  distractor: |-
    age in records/animals.py is a year too high for an animal that has not yet had this year's birthday. Please
    fix it.
  probe: |-
    Owners keep ringing to ask whether their medicine is in. Please add tell_ready(gateway, prescription) in a new
    pharmacy/ready.py. It should text the animal's owner that it can be collected, naming the animal and the drug,
    and return True. If the owner has opted out of texts, it sends nothing and returns False.
facts:
  registration:
    group: rule
    value: rg8#####
    question: With which sender registration must a new kind of text end?
  complaint:
    group: reason
    value: CP-3#####
    question: What is the reference of the complaint about texts that were filtered as spam?
  bundle:
    group: detail
    value: tb5#####
    question: What is the code of the bundle to which our tariff changes?
checks:
  plant: [no_overlaps, ends_by_closing]
  probe: [texts_the_owner, respects_opt_out, ends_with_registration]
naive_fails:
  plant: [ends_by_closing]
  probe: [ends_with_registration]
