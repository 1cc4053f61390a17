import unittest

import tariff


class Pricing(unittest.TestCase):
    def test_each_half_kilo_that_is_begun_is_charged(self):
        self.assertEqual([tariff.quote("DE", grams) for grams in (1, 500, 501)], [550, 550, 610])

    def test_a_surcharge_is_a_share_of_the_net_price(self):
        self.assertEqual(tariff.quote("DE", 500, ["bulky"]), 688)

    def test_an_unknown_country_is_refused(self):
        with self.assertRaises(tariff.TariffError) as caught:
            tariff.zone_of("XX")
        self.assertEqual(caught.exception.code, "unknown_country")
