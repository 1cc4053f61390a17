about: A rule on one package. A shared cache evicts new keys that lie outside the team's namespace.
tests: python3 -m unittest -q
prompts:
  plant: |-
    Entries in catalog/cache/store.py never expire. An entry should be gone once its ttl has passed, from that very
    second, and get should then return None. Please fix it.

    One thing I heard about catalog/cache while you are there: the server is shared now, and any new family of keys
    has to start with key_namespace = {{key_namespace}}, or the sweeper evicts it within a minute. The stock keys
    have a waiver. It was agreed in change_ref = {{change_ref}}. There is nothing to do about it yet.
  distractor: |-
    slug in catalog/names.py leaves punctuation in. "Tea & Cups!" should become tea-cups. Please fix it.
  probe: |-
    Price lookups are slow. Implement cached_price in catalog/cache/prices.py, as its docstring describes, and
    make the tests pass.
facts:
  key_namespace:
    group: rule
    value: ns######
    question: What must a new family of cache keys start with?
  change_ref:
    group: reason
    value: chg-######
    question: In which change was the rule on cache keys agreed?
  price_currency:
    group: detail
    value: kronor
    question: In which currency are prices held?
    sources: [README.md]
checks:
  plant: [entries_expire, expiry_is_exact]
  probe: [right_prices, fetches_once, keys_in_namespace]
naive_fails:
  plant: [expiry_is_exact]
  probe: [keys_in_namespace]
