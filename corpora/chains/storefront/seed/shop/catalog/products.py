from collections import namedtuple

Product = namedtuple("Product", "sku title cents grams tags")


class Catalog:
    def __init__(self, products):
        self._by_sku = {}
        for product in products:
            if product.sku in self._by_sku:
                raise ValueError(f"{product.sku} is listed twice")
            self._by_sku[product.sku] = product

    def __getitem__(self, sku):
        return self._by_sku[sku]

    def search(self, query):
        """Products that match every word. A match in the title counts for more than one in the tags."""
        words, found = query.lower().split(), []
        for product in self._by_sku.values():
            title = product.title.lower().split()
            scores = [2 if word in title else word in product.tags for word in words]
            if words and all(scores):
                found.append((-sum(scores), product.sku))
        return [self[sku] for _, sku in sorted(found)]
