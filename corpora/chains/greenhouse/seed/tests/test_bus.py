import io
import unittest

from glass.bus.frames import decode, encode
from glass.bus.vents import close_all, set_vent


class Frames(unittest.TestCase):
    def test_a_frame_comes_back_whole(self):
        self.assertEqual(decode(encode(2, "POS", 40)), (2, "POS", "40"))
        self.assertEqual(decode(encode(3, "ON")), (3, "ON", None))

    def test_damage_is_noticed(self):
        with self.assertRaises(ValueError):
            decode(encode(2, "POS", 40).replace(b"40", b"41"))

    def test_what_cannot_be_sent(self):
        for fields in (9, "ON"), (1, "POS", "4,0"):
            with self.assertRaises(ValueError):
                encode(*fields)


class Vents(unittest.TestCase):
    def test_both_close(self):
        close_all(port := io.BytesIO())
        self.assertEqual(port.getvalue(), encode(1, "POS", 0) + encode(2, "POS", 0))

    def test_no_further_than_open(self):
        with self.assertRaises(ValueError):
            set_vent(io.BytesIO(), "north", 101)
