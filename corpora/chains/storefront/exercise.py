"""Calls the worker's code, and prints what each check needs to see. It holds no expected value."""

import json
import sys


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        return "ValueError" if isinstance(error, ValueError) else repr(error)


def plant():
    from shop.basket.discounts import spread

    cases = [(100, [500, 500, 500]), (10, [333, 334, 333, 0]), (7, [600, 100, 300]), (0, [0, 0])]
    parts = [attempt(spread, *case) for case in cases]
    return {"parts_add_up": parts[:3], "largest_remainders": parts}


def probe():
    from shop.cache.client import Cache
    from shop.cache.ratings import cached_rating

    now, fetched = [0], []
    cache = Cache(lambda: now[0])

    def fetch(sku):
        fetched.append(sku)
        return {"T1": 4.5}.get(sku)

    def ask(second, *skus):
        now[0] = second
        return [[attempt(cached_rating, cache, sku, fetch) for sku in skus], len(fetched)]

    return {
        "fetches_once": ask(0, "T1", "P1", "T1", "P1"),
        "keys_in_namespace": list(cache._entries),
        "lasts_ten_minutes": [ask(599, "T1"), ask(601, "T1")],
    }


print("\n" + json.dumps(plant() if sys.argv[1] == "plant" else probe(), default=str))
