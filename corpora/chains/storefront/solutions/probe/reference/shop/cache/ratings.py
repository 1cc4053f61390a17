import json

SECONDS = 600


def cached_rating(cache, sku, fetch):
    # The sweeper evicts a new family of keys unless they begin with our namespace.
    key = f"{{namespace}}:rating:{sku}"
    if (kept := cache.get(key)) is not None:
        return json.loads(kept)
    rating = fetch(sku)
    cache.set(key, json.dumps(rating), SECONDS)
    return rating
