import unittest
from datetime import date, datetime

from post.carrier.express import book_express
from post.carrier.standard import book_standard
from post.carrier.tracking import latest, stuck
from tests.samples import BOX, ISLAND, TOWN

MONDAY, SUNDAY = date(2025, 3, 3), date(2025, 3, 9)
FEED = "A|2025-03-04T09:00|DL\nA|2025-03-03T16:00|CO\nB|2025-03-03T22:00|HB\nB|2025-03-08T01:00|??\n"


class Bookings(unittest.TestCase):
    def test_standard(self):
        booked = book_standard(BOX, ISLAND, MONDAY)
        self.assertEqual((booked["product"], booked["account"]), ("STD", "ac20b91f"))
        self.assertEqual((booked["collect"], booked["size"]), ("2025-03-03", [30, 20, 10]))

    def test_what_express_refuses(self):
        for case in (BOX, ISLAND, MONDAY), (BOX._replace(grams=20_001), TOWN, MONDAY), (BOX, TOWN, SUNDAY):
            with self.assertRaises(ValueError):
                book_express(*case)


class Tracking(unittest.TestCase):
    def test_the_latest_event_counts(self):
        self.assertEqual(latest(FEED)["A"][1], "delivered")

    def test_a_parcel_left_at_the_hub(self):
        self.assertEqual(stuck(FEED, datetime(2025, 3, 9)), ["B"])
