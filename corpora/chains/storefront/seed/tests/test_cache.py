import unittest

from shop.basket.basket import Basket
from shop.cache.client import Cache
from shop.cache.sessions import restore_basket, save_basket
from shop.cache.stock import cached_stock, stock_changed
from shop.catalog.products import Catalog
from tests.goods import CATALOG, TEA


class Caching(unittest.TestCase):
    def setUp(self):
        self.now = 0
        self.cache = Cache(lambda: self.now)

    def test_stock_is_kept_for_a_while(self):
        self.assertEqual(cached_stock(self.cache, "T1", lambda sku: 0), 0)
        self.assertEqual(cached_stock(self.cache, "T1", lambda sku: 5), 0)
        self.now = 30
        self.assertEqual(cached_stock(self.cache, "T1", lambda sku: 5), 5)

    def test_a_change_is_seen_at_once(self):
        cached_stock(self.cache, "T1", lambda sku: 1)
        stock_changed(self.cache, "T1")
        self.assertIsNone(self.cache.get("stock:T1"))

    def test_a_basket_outlives_a_product(self):
        basket = Basket(CATALOG)
        basket.add("T1", 2)
        basket.add("P1")
        save_basket(self.cache, "v9", basket)
        self.assertEqual(restore_basket(self.cache, "v9", Basket(Catalog([TEA]))).counts, {"T1": 2})
