def cached_price(store, sku, fetch):
    """The price that `fetch(sku)` gives, kept in the store for 300 seconds."""
    raise NotImplementedError
