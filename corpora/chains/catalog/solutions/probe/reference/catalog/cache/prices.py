def cached_price(store, sku, fetch):
    """The price that `fetch(sku)` gives, kept in the store for 300 seconds."""
    key = f"{{key_namespace}}:price:{sku}"
    if (price := store.get(key)) is None:
        store.put(key, price := fetch(sku), ttl=300)
    return price
