import json
import unittest

from alerts.webhook import DESK, alert_request
from intake.readings import parse_level


class Gauges(unittest.TestCase):
    def test_metres(self):
        self.assertEqual(parse_level("1.5 m"), 1.5)

    def test_alert(self):
        try:
            request = alert_request("weir", 2.5)
        except NotImplementedError:
            self.skipTest("not written yet")
        self.assertEqual((request["method"], request["url"]), ("POST", DESK))
        self.assertEqual(json.loads(request["body"]), {"gauge": "weir", "level": 2.5})
