import unittest

from shop.basket.basket import Basket
from shop.basket.delivery import delivery
from shop.basket.discounts import Voucher, worth
from shop.catalog.names import url
from tests.goods import CATALOG, POT, TEA


class Browsing(unittest.TestCase):
    def test_titles_come_before_tags(self):
        self.assertEqual(CATALOG.search("black"), [POT, TEA])
        self.assertEqual(CATALOG.search("iron tea"), [POT])

    def test_urls(self):
        self.assertEqual(url(TEA), "/p/t1/smoked-tea")


class Buying(unittest.TestCase):
    def setUp(self):
        self.basket = Basket(CATALOG, Voucher(cents=400))
        self.basket.add("T1")
        self.basket.add("P1")

    def test_the_total_has_voucher_and_delivery(self):
        self.assertEqual(self.basket.total(), 2800 + 495)

    def test_a_refund_leaves_out_its_part_of_the_voucher(self):
        self.assertEqual(self.basket.refund("T1"), 700)

    def test_a_voucher_has_a_minimum(self):
        self.assertEqual([worth(Voucher(10, minimum=2000), c) for c in (1999, 2000)], [0, 200])

    def test_heavy_orders_take_several_parcels(self):
        self.assertEqual(delivery(10_400, 100), 895 + 295)
