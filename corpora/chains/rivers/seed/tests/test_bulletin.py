import unittest

from alerts.forecast import hours_to_flood
from alerts.stations import read_stations, state
from bulletin.morning import morning

WEIR, FORD = read_stations("w1,Old Weir,1.5,2.5\nf2,Long Ford,0.5,1\n")
RISING = [(0, 1.0), (60, 1.25), (120, 1.5)]


class Bulletin(unittest.TestCase):
    def test_thresholds_count_from_the_level_itself(self):
        self.assertEqual([state(WEIR, level) for level in (1.49, 1.5, 2.5)], ["normal", "watch", "flood"])

    def test_a_falling_river_will_not_flood(self):
        self.assertIsNone(hours_to_flood(WEIR, [(0, 2), (60, 1)]))

    def test_the_morning_text(self):
        lines = ["Old Weir: 1.50 m, watch _-# (may flood in 4 h)", "Long Ford: no readings"]
        self.assertEqual(morning([WEIR, FORD], {"w1": RISING}).splitlines(), lines)
