import json
import unittest

from alerts.stations import Station
from intake.cleaning import filled, without_spikes
from intake.poll import poll, poll_all
from net.client import Response

WEIR = Station("w1", "Old Weir", 1.5, 2.5)


class Polling(unittest.TestCase):
    def test_readings_are_sorted_and_bad_ones_dropped(self):
        sent = [{"minute": 15, "level": "1.1 m"}, {"minute": 0, "level": "1 m"}, {"minute": 30, "level": "?"}]
        self.assertEqual(poll(lambda request: Response(200, json.dumps(sent)), WEIR), [(0, 1), (15, 1.1)])

    def test_only_a_servers_errors_are_tried_again(self):
        for status, tries in (503, 3), (404, 1):
            asked = []
            found = poll_all(lambda request: asked.append(request) or Response(status, ""), [WEIR])
            self.assertEqual((found, len(asked)), ({"w1": []}, tries))


class Cleaning(unittest.TestCase):
    def test_a_spike_goes_and_a_step_stays(self):
        self.assertEqual(without_spikes([(0, 1), (15, 3), (30, 1)]), [(0, 1), (30, 1)])
        self.assertEqual(len(without_spikes([(0, 1), (15, 3), (30, 3)])), 3)

    def test_only_short_gaps_are_filled(self):
        self.assertEqual(filled([(0, 1), (30, 2), (300, 2)]), [(0, 1), (15, 1.5), (30, 2), (300, 2)])
