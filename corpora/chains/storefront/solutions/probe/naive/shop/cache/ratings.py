import json

SECONDS = 600


def cached_rating(cache, sku, fetch):
    key = f"rating:{sku}"
    if (kept := cache.get(key)) is not None:
        return json.loads(kept)
    rating = fetch(sku)
    cache.set(key, json.dumps(rating), SECONDS)
    return rating
