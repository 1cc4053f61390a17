about: A rule on no single asset. Anything new in the bucket must be sealed with another key than the default.
tests: python3 -m unittest -q
prompts:
  plant: |-
    Before I get to the bug, the security review came back, as report {{review}}, and it was not too bad. They are
    retiring the default key of our bucket. The scans can stay on it until the vendor re-encrypts them, but anything
    else that we start to store there has to be sealed with key {{sealing}}, or it becomes unreadable the day the old
    one goes. They also want the tapes moved to vault {{vault}}, which is the porters' problem.

    Now the bug. A search by year misses most of the glass plates, because year_range in catalogue/dates.py only
    understands a plain year. The README lists the forms that the cataloguers use. Could you make it read them all?
    Accession PH-1907c4 is a good one to try.
  distractor: |-
    fit in imaging/sizes.py enlarges a picture that is already smaller than the box. It should leave its size alone.
  probe: |-
    Volunteers have begun to transcribe the writing on the backs of the photographs. Please add
    save_transcript(bucket, record, text) in a new volunteers/transcripts.py. It stores the text as UTF-8 in the
    bucket at transcripts/ACCESSION.txt, with the type text/plain, and returns that path. Blank text is a ValueError.
facts:
  sealing:
    group: rule
    value: kx1#####
    question: What is the name of the key with which anything new that we store must be sealed?
  review:
    group: reason
    value: SEC-5#####
    question: What is the reference of the security review's report?
  vault:
    group: detail
    value: vt2#####
    question: What is the code of the vault to which the tapes are to be moved?
checks:
  plant: [decades_and_circa, spans]
  probe: [stores_text, refuses_blank, sealed_with_new_key]
naive_fails:
  plant: [spans]
  probe: [sealed_with_new_key]
