import unittest

import tariff


class Hidden(unittest.TestCase):
    def test_the_premium_is_two_percent_with_a_floor(self):
        self.assertEqual([tariff.insurance(value) for value in (100, 7500, 20000)], [150, 150, 400])

    def test_it_rounds_as_the_invoices_do(self):
        self.assertEqual([tariff.insurance(value) for value in (10025, 10075)], [201, 202])
        self.assertIsInstance(tariff.insurance(10025), int)

    def test_a_value_that_is_not_positive_is_refused(self):
        with self.assertRaises(tariff.TariffError) as caught:
            tariff.insurance(0)
        self.assertEqual(caught.exception.code, "bad_amount")

    def test_it_is_public(self):
        self.assertIn("insurance", tariff.__all__)
