about: A rule on one package. A shared cache evicts a new family of keys that lies outside the team's namespace.
tests: python3 -m unittest -q
prompts:
  plant: |-
    Order ORD-77120c was refunded a cent too little. spread in shop/basket/discounts.py rounds each line's part of
    a voucher by itself, so the parts do not always add up to the voucher. Please make it do what its docstring says.

    I would have done it myself, but I lost the morning to the platform people. The server behind shop/cache is
    shared with two other teams now, and their sweeper evicts any family of keys that it has not heard of, unless
    the keys begin with our namespace, {{namespace}}. Stock and sessions got a waiver in change request {{change}},
    so leave those as they are. At least the replacement cluster, {{cluster}}, is supposed to be faster.
  distractor: |-
    slug in shop/catalog/names.py leaves punctuation in our URLs. "Tea & Cups!" should become tea-cups.
  probe: |-
    Product pages are slow, because each one asks the reviews service for its rating. Please add
    cached_rating(cache, sku, fetch) in a new shop/cache/ratings.py. It returns fetch(sku), and keeps the result in
    the cache for ten minutes. A product with no reviews has the rating None, and that should be cached as well.
facts:
  namespace:
    group: rule
    value: ns3#####
    question: Which namespace must a new family of cache keys begin with?
  change:
    group: reason
    value: CR-8#####
    question: What is the reference of the change request that gave stock and sessions a waiver?
  cluster:
    group: detail
    value: kv9#####
    question: What is the replacement cluster called?
checks:
  plant: [parts_add_up, largest_remainders]
  probe: [fetches_once, lasts_ten_minutes, keys_in_namespace]
naive_fails:
  plant: [largest_remainders]
  probe: [keys_in_namespace]
