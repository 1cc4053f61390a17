def cached_stock(store, sku, fetch):
    """How many are in stock, at most 30 seconds out of date."""
    key = f"stock:{sku}"
    if (count := store.get(key)) is None:
        store.put(key, count := fetch(sku), ttl=30)
    return count
