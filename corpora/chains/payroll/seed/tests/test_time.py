import unittest

from payroll.time.sheets import read_sheet
from payroll.time.shifts import Shift, night_minutes, paid_minutes


class Shifts(unittest.TestCase):
    def test_a_shift_may_pass_midnight(self):
        self.assertEqual(paid_minutes(Shift(21 * 60, 5 * 60, 60, 30)), 450)

    def test_a_day_shift_has_no_premium(self):
        self.assertEqual(night_minutes(Shift(9 * 60, 17 * 60)), 0)

    def test_a_late_shift_has_some(self):
        self.assertEqual(night_minutes(Shift(15 * 60, 23 * 60)), 60)


class Sheets(unittest.TestCase):
    def test_lines_are_grouped_by_person(self):
        shifts = read_sheet("# week 9\n7 09:00-17:00 12:00+30\n\n7 10:00-12:00\n")
        self.assertEqual(shifts, {7: [Shift(540, 1020, 720, 30), Shift(600, 720)]})

    def test_an_error_names_its_line(self):
        for line in "7 09:00-25:00", "7 09:00-12:00 11:45+30":
            with self.assertRaisesRegex(ValueError, "line 2"):
                read_sheet("\n" + line)
