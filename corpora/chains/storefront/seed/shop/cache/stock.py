SECONDS = 30


def _key(sku):
    return f"stock:{sku}"


def cached_stock(cache, sku, count):
    """`count(sku)` asks the warehouse."""
    if (kept := cache.get(_key(sku))) is not None:
        return int(kept)
    level = count(sku)
    cache.set(_key(sku), str(level), SECONDS)
    return level


def stock_changed(cache, sku):
    cache.delete(_key(sku))
