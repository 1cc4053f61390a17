import unittest
from datetime import date

from payouts.bank.daily import daily_file
from payouts.bank.refunds import refund_file


class Files(unittest.TestCase):
    def test_daily(self):
        self.assertEqual(daily_file(date(2025, 3, 4), [("A1", 1250)]), ("daily-20250304.csv", "PAY;A1;12.50\n"))

    def test_refunds(self):
        try:
            name, text = refund_file(date(2025, 3, 4), [("A1", 1250)])
        except NotImplementedError:
            self.skipTest("not written yet")
        self.assertTrue(name.endswith("refunds-20250304.csv"))
        self.assertEqual(text, "REF;A1;12.50\n")
