import io
import unittest

from glass.bus.frames import decode
from glass.climate.airing import openings
from glass.climate.sensors import celsius, consensus
from glass.control import Crop, State, step
from glass.diary.summary import daily_range, degree_days

BASIL = Crop("basil", day=22, night=16)


class Climate(unittest.TestCase):
    def test_probes(self):
        self.assertEqual([celsius(raw) for raw in (0x0158, 0xFFF0, 0x0550)], [21.5, -1, None])
        self.assertEqual(consensus([20, None, 21]), 20.5)

    def test_wind(self):
        self.assertEqual(openings(30, 22, 5, "north"), {"north": 50, "south": 100})
        self.assertEqual(openings(30, 22, 14, "north"), {"north": 0, "south": 0})

    def test_a_cold_night_starts_the_heater_once(self):
        port, state = io.BytesIO(), State()
        for _ in range(2):
            state = step(port, state, BASIL, 2, [12 * 16])
        self.assertEqual(list(map(decode, port.getvalue().splitlines())), [(3, "ON", None)])

    def test_the_diary(self):
        self.assertEqual(daily_range([14, None, 25]), (14, 25))
        self.assertEqual(degree_days([(14, 26), (2, 8)]), 10)
