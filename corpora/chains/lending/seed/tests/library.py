import unittest
from datetime import date

from data.store import Store
from members.joining import join

TUESDAY = date(2025, 3, 4)


class LibraryTest(unittest.TestCase):
    def setUp(self):
        self.store = Store()
        self.first = join(self.store, "First Member", "first@example.org", TUESDAY)
        self.second = join(self.store, "Second Member", "second@example.org", TUESDAY)
        self.drill = self.store.insert("tools", name="Drill", value=9000, serviced=date(2025, 1, 15))
