import unittest
from pathlib import Path

import tariff


class Hidden(unittest.TestCase):
    def test_the_source_has_the_new_rate(self):
        self.assertIn("fuel = 7", Path("data/surcharges.ini").read_text())

    def test_customers_are_charged_it(self):
        self.assertEqual(tariff.quote("DE", 500, ["fuel"]), 589)
