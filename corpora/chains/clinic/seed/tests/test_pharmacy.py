import unittest
from datetime import date

from pharmacy.prescriptions import Drug, prescribe, tablets
from pharmacy.shelf import Shelf
from records.animals import is_senior
from tests.samples import CAT, DOG, MONDAY

DRUG = Drug("Examplamol", 50, 4, not_for=("cat",))


class Pharmacy(unittest.TestCase):
    def test_a_dose_goes_by_weight(self):
        self.assertEqual(tablets(prescribe(DOG, DRUG, 5)), 10)

    def test_not_for_cats(self):
        with self.assertRaises(ValueError):
            prescribe(CAT, DRUG, 5)

    def test_tablets_must_outlast_the_course(self):
        shelf, soon, later = Shelf(), date(2025, 3, 5), date(2026, 1, 1)
        shelf.receive(DRUG, 50, soon)
        shelf.receive(DRUG, 50, later)
        self.assertEqual(shelf.dispense(prescribe(DOG, DRUG, 5), MONDAY), {later: 10})

    def test_seniors(self):
        self.assertEqual([is_senior(each, MONDAY) for each in (CAT, DOG)], [True, False])
