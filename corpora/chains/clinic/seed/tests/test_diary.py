import unittest
from datetime import date

from diary.book import Diary
from diary.reminders import remind
from tests.samples import CAT, DOG, MONDAY, Gateway

SUNDAY = date(2025, 3, 2)


class Booking(unittest.TestCase):
    def setUp(self):
        self.diary = Diary()
        self.first = self.diary.book(CAT, "dental", MONDAY)
        self.second = self.diary.book(DOG, "check", MONDAY)

    def test_one_follows_another(self):
        self.assertEqual((self.first.start, self.second.start), (510, 570))

    def test_a_cancelled_slot_is_free_again(self):
        self.diary.cancel(self.first)
        self.assertEqual(self.diary.book(DOG, "check", MONDAY).start, 510)

    def test_closed_on_sundays(self):
        with self.assertRaises(ValueError):
            self.diary.book(CAT, "check", SUNDAY)

    def test_reminders(self):
        self.assertEqual(remind(gateway := Gateway(), self.diary, SUNDAY), [self.second])
        self.assertEqual(gateway, [("+447700900123", "Pickle is due at the vet tomorrow at 8:30.")])
