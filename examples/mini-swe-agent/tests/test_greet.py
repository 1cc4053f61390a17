import unittest

from greet import greet


class Greeting(unittest.TestCase):
    def test_hello(self):
        self.assertEqual(greet("Ada"), "Hello Ada.")
