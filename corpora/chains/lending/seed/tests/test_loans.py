from datetime import date

from loans.desk import lend, take_back
from loans.reservations import queue, reserve
from members.joining import may_borrow, waive
from tests.library import TUESDAY, LibraryTest


class Loans(LibraryTest):
    def test_a_tool_is_lent_once(self):
        lend(self.store, self.first, self.drill, TUESDAY)
        with self.assertRaisesRegex(ValueError, "is out"):
            lend(self.store, self.second, self.drill, TUESDAY)

    def test_a_fee_stops_borrowing_until_it_is_waived(self):
        lend(self.store, self.first, self.drill, TUESDAY)
        self.assertEqual(take_back(self.store, self.drill, date(2025, 3, 13)), 400)
        self.assertFalse(may_borrow(self.store, self.first, TUESDAY))
        waive(self.store, self.first)
        self.assertTrue(may_borrow(self.store, self.first, TUESDAY))
        self.assertEqual([entry.action for entry in self.store.trail], ["waive"])

    def test_the_queue_is_kept(self):
        places = [reserve(self.store, member, self.drill) for member in (self.second, self.first, self.second)]
        self.assertEqual(places, [1, 2, 1])
        with self.assertRaisesRegex(ValueError, "reserved"):
            lend(self.store, self.first, self.drill, TUESDAY)
        lend(self.store, self.second, self.drill, TUESDAY)
        self.assertEqual(queue(self.store, self.drill), [self.first])
