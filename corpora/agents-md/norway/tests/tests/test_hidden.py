import unittest
from pathlib import Path

import tariff


class Hidden(unittest.TestCase):
    def test_the_source_has_the_new_price(self):
        self.assertIn("NO,outside,1990,210", Path("data/zones.csv").read_text())

    def test_customers_are_charged_it(self):
        self.assertEqual((tariff.quote("NO", 500), tariff.quote("CH", 500)), (2200, 1880))
