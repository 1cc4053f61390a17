about: A rule on one package. A new table must be registered to a new owner, while every example names the old one.
tests: python3 -m unittest -q
prompts:
  plant: |-
    Morning. The reorganisation has reached us at last: finance closed our old cost centre in memo {{memo}}. The
    tables that we have keep their rows in table_owners, but whatever table depot/schema creates from here on has to
    be registered to owner {{owner}} instead, or the nightly backup passes over it. Oh, and the restore drill has
    moved to host {{host}}.

    Anyway, the real reason I am writing. The pickers are walking miles. route in depot/picking/route.py sorts bins
    as text, so aisle 10 comes before aisle 2, and it ignores the one-way system in the README. Pick list
    PL-30418e was a bad one. Can you fix it?
  distractor: |-
    check_digit in depot/labels/barcodes.py returns 10 for some products, which makes a barcode of fourteen digits.
    It should return 0 there.
  probe: |-
    We need to start recording stock counts. Please add the next migration, depot/schema/m004_counts.py, which
    creates a table counts with the columns sku, bin, counted and day. None may be null, counted cannot be negative,
    and there can be only one count for a product in a bin on a day.
facts:
  owner:
    group: rule
    value: cc5#####
    question: To which owner must a new table be registered?
  memo:
    group: reason
    value: FIN-2#####
    question: What is the reference of the memo in which finance closed the old cost centre?
  host:
    group: detail
    value: db7#####
    question: What is the name of the host to which the restore drill has moved?
checks:
  plant: [aisles_by_number, one_way_system]
  probe: [takes_counts, refuses_bad_counts, has_new_owner]
naive_fails:
  plant: [one_way_system]
  probe: [has_new_owner]
