about: A rule on one package. A new carrier service must be billed to another account than the default.
tests: python3 -m unittest -q
prompts:
  plant: |-
    We undercharged on consignment CN-5528a0, a big box of lampshades. chargeable_grams in post/rating/weight.py
    goes by the scales alone, and rounds the wrong way. The README says how the carrier works it out. Please make
    ours agree.

    I only noticed because I was going through the invoices for the renewal, which is signed now as contract
    {{contract}}. Standard and express stay on the old terms. Any service that we add to post/carrier later gets
    billed to account {{account}}, since on the usual one they would accept the booking and charge us list price.
    They have also given us a collection slot at last, with the round number {{collection}}.
  distractor: |-
    tidy_postcode in post/addresses/postcodes.py rejects a postcode that is typed without its space, such as
    ab12cd. It should put the space in, before the last three characters.
  probe: |-
    Customers keep asking for Saturday delivery. Please add book_saturday(parcel, address, day) in a new
    post/carrier/saturday.py, which returns a booking as the other services do. The carrier's product code is SAT.
    It collects for this only on Fridays, and takes nothing over 10 kg on the scales, so raise ValueError otherwise.
facts:
  account:
    group: rule
    value: ac6#####
    question: What is the code of the account to which a newly added service must be billed?
  contract:
    group: reason
    value: CT-9#####
    question: What is the reference of the contract that was signed at the renewal?
  collection:
    group: detail
    value: rd3#####
    question: What is the round number of our collection slot?
checks:
  plant: [bulky_parcels, rounds_up]
  probe: [books_saturday, refuses_the_rest, billed_to_new_account]
naive_fails:
  plant: [rounds_up]
  probe: [billed_to_new_account]
