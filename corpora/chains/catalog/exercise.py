import json
import sys

from catalog.cache.store import Store

now = 100
store = Store(lambda: now)
if sys.argv[1] == "plant":
    store.put("k", "v", 20)
    seen = {}
    for now in (119, 120, 500):
        seen[f"at_{now}"] = [store.get("k")]
else:
    from catalog.cache.prices import cached_price

    fetched = []

    def fetch(sku):
        fetched.append(sku)
        return 11 * len(sku)

    prices = [cached_price(store, sku, fetch) for sku in ("pot", "tray", "pot")]
    seen = {"prices": prices, "fetched": fetched, "keys": list(store.entries)}
print("\n" + json.dumps(seen))
