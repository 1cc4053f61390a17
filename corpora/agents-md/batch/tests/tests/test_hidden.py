import unittest

import tariff


class Hidden(unittest.TestCase):
    def test_a_few_parcels_cost_their_sum(self):
        self.assertEqual(tariff.quote_batch("DE", [500] * 4), 2200)

    def test_the_discount_rounds_as_the_invoices_do(self):
        self.assertEqual(tariff.quote_batch("DE", [500] * 4 + [1000]), 2810 - 141)
        self.assertIsInstance(tariff.quote_batch("DE", [500] * 5), int)

    def test_an_empty_batch_is_refused(self):
        with self.assertRaises(tariff.TariffError):
            tariff.quote_batch("DE", [])

    def test_it_is_public(self):
        self.assertIn("quote_batch", tariff.__all__)
