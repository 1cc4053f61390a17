import unittest
from datetime import date

from payroll.bank.layout import row
from payroll.bank.salaries import salary_file
from payroll.pay.slips import payslip
from payroll.pay.wages import gross, tax
from payroll.people.staff import read_staff
from payroll.time.shifts import Shift

STAFF = read_staff("7;Oven One;11223344;1500\n3;Counter Two;5566 7788;1200\n")
DAY_SHIFT = Shift(9 * 60, 17 * 60)


class Pay(unittest.TestCase):
    def test_the_premium_is_a_quarter(self):
        self.assertEqual(gross(STAFF[7], [Shift(21 * 60, 23 * 60)]), 3375)

    def test_tax_goes_by_band(self):
        self.assertEqual([tax(c) for c in (90_000, 200_000, 400_000)], [0, 20_000, 70_000])

    def test_a_payslip_hides_the_account(self):
        self.assertTrue(payslip(STAFF[7], [DAY_SHIFT], date(2025, 3, 28)).endswith("****3344"))


class Bank(unittest.TestCase):
    def test_the_salary_file(self):
        name, text = salary_file(date(2025, 3, 28), STAFF, {7: [DAY_SHIFT], 3: [DAY_SHIFT]})
        self.assertEqual(name, "salaries-20250328.csv")
        rows = ["SAL;55667788;COUNTER TWO;96.00", "SAL;11223344;OVEN ONE;120.00"]
        self.assertEqual(text.splitlines(), ["HDR;20250328", *rows, "END;2;216.00"])

    def test_nothing_is_no_payment(self):
        with self.assertRaises(ValueError):
            row("SAL", STAFF[7], 0)
