import unittest

from depot.labels.barcodes import barcode, is_valid
from depot.picking.lists import Pick, pick_list
from depot.schema.migrate import connect
from depot.stock.movements import add_product, by_bin, move, transfer
from depot.stock.reorder import orders

DAY = "2025-03-03"


class Floor(unittest.TestCase):
    def setUp(self):
        self.db = connect()
        self.addCleanup(self.db.close)
        add_product(self.db, "NAIL", "Nails, 40 mm", reorder_at=20, case_size=12)
        move(self.db, "NAIL", "1-2", 15, DAY)
        move(self.db, "NAIL", "3-1", 4, DAY)

    def test_a_transfer_empties_a_bin(self):
        transfer(self.db, "NAIL", "3-1", "1-2", 4, DAY)
        self.assertEqual(by_bin(self.db, "NAIL"), {"1-2": 19})

    def test_a_bin_cannot_go_below_nothing(self):
        with self.assertRaises(ValueError):
            move(self.db, "NAIL", "3-1", -5, DAY)

    def test_orders_are_whole_cases(self):
        self.assertEqual(orders(self.db), {"NAIL": 24})

    def test_the_emptiest_bin_is_cleared(self):
        self.assertEqual(pick_list(self.db, {"NAIL": 6}), [Pick("1-2", "NAIL", 2), Pick("3-1", "NAIL", 4)])

    def test_a_short_order_is_refused(self):
        with self.assertRaisesRegex(ValueError, "1 too few"):
            pick_list(self.db, {"NAIL": 20})


class Labels(unittest.TestCase):
    def test_a_barcode_checks_out(self):
        self.assertTrue(is_valid(barcode(31)))
        self.assertFalse(is_valid("2000417000310"))
