import json

SECONDS = 14 * 24 * 3600


def save_basket(cache, visitor, basket):
    cache.set(f"session:{visitor}", json.dumps(basket.counts), SECONDS)


def restore_basket(cache, visitor, basket):
    """Products that have since left the catalog are dropped."""
    for sku, count in json.loads(cache.get(f"session:{visitor}") or "{}").items():
        try:
            basket.add(sku, count)
        except KeyError:
            continue
    return basket
