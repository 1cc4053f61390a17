import unittest
from datetime import date

from billing.bills import bills, letter
from billing.tariff import charge
from billing.terms import instalments
from register.meters import meter_of
from reports.arrears import arrears

START, END = date(2025, 3, 1), date(2025, 3, 11)


class Billing(unittest.TestCase):
    def test_the_first_units_are_cheaper(self):
        self.assertEqual([charge(units, 10) for units in (0, 40, 60)], [189, 1071, 1680])

    def test_a_flat_with_no_cards_gets_an_estimate(self):
        read, unread = bills({meter_of("Alder", 1).id: [10, 50]}, START, END)[:2]
        self.assertEqual(letter(read), "Alder 1: 40 units. Please pay 10.71 by 2025-04-01.")
        self.assertIn("an estimated 60 units", letter(unread))

    def test_instalments_lose_nothing(self):
        self.assertEqual(instalments(1001, 3), [334, 334, 333])

    def test_arrears_allow_some_grace(self):
        debts = [("Alder 1", 500, START), ("Alder 1", 70, START), ("Cedar 2", 900, END)]
        lines = ["Flat     Pence", "-------  -----", "Alder 1    570"]
        self.assertEqual(arrears(debts, date(2025, 3, 20)).splitlines(), lines)
