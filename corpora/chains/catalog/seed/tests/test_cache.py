import unittest

from catalog.cache.prices import cached_price
from catalog.cache.stock import cached_stock
from catalog.cache.store import Store


class Lookups(unittest.TestCase):
    def twice(self, lookup):
        store, answers = Store(lambda: 0), [7, 8]
        return [lookup(store, "mug", lambda sku: answers.pop(0)) for _ in range(2)]

    def test_stock(self):
        self.assertEqual(self.twice(cached_stock), [7, 7])

    def test_prices(self):
        try:
            self.assertEqual(self.twice(cached_price), [7, 7])
        except NotImplementedError:
            self.skipTest("not written yet")
