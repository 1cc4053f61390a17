from datetime import date

from members.joining import join, renew
from tests.library import TUESDAY, LibraryTest
from workshop.servicing import needing_service


class Members(LibraryTest):
    def test_nobody_joins_twice(self):
        with self.assertRaises(ValueError):
            join(self.store, "Again", " FIRST@example.org", TUESDAY)

    def test_renewing_early_loses_nothing(self):
        renew(self.store, self.first, TUESDAY)
        self.assertEqual(self.store.get("members", self.first)["expires"], date(2027, 3, 4))


class Workshop(LibraryTest):
    def test_a_service_falls_due(self):
        self.assertEqual(needing_service(self.store, date(2025, 7, 14)), [])
        self.assertEqual(needing_service(self.store, date(2025, 7, 15)), [self.drill])
