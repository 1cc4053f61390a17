import unittest
from pathlib import Path

import tariff


class Hidden(unittest.TestCase):
    def test_the_source_has_the_new_zone(self):
        self.assertIn("PT,near,1240,150", Path("data/zones.csv").read_text())

    def test_customers_are_told_it(self):
        self.assertEqual((tariff.zone_of("PT"), tariff.zone_of("ES")), ("near", "far"))
