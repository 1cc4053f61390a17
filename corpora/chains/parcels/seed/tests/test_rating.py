import unittest

from post.addresses.labels import label, wrapped
from post.addresses.postcodes import tidy_postcode
from post.rating.prices import quote
from post.rating.weight import Parcel
from tests.samples import BOX, ISLAND, TOWN


class Addresses(unittest.TestCase):
    def test_a_label(self):
        self.assertEqual(label(TOWN), ["The Lamp Shop", "4 Mill Lane", "LEEDS", "LS1 4AB"])

    def test_long_lines_wrap(self):
        self.assertEqual(list(map(len, wrapped("Unit 12 Riverside Industrial Estate"))), [28, 6])

    def test_nonsense_is_no_postcode(self):
        with self.assertRaises(ValueError):
            tidy_postcode("12345")


class Prices(unittest.TestCase):
    def test_by_weight(self):
        self.assertEqual(quote("STD", BOX, TOWN), 320 + 4 * 35)

    def test_surcharges(self):
        self.assertEqual(quote("STD", BOX, ISLAND) - quote("STD", BOX, TOWN), 800)
        self.assertEqual(quote("EXP", Parcel(1000, 120, 5, 5), TOWN), 690 + 2 * 55 + 450)
