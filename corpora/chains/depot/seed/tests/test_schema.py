import sqlite3
import unittest

from depot.schema.migrate import connect, migrations, upgrade


class Schema(unittest.TestCase):
    def setUp(self):
        self.db = connect()
        self.addCleanup(self.db.close)

    def test_migrations_are_numbered_without_gaps(self):
        numbers = [number for number, _ in migrations()]
        self.assertEqual(numbers, list(range(1, len(numbers) + 1)))

    def test_each_runs_once(self):
        self.assertEqual(upgrade(self.db), [])

    def test_every_table_has_an_owner(self):
        tables = self.db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        self.assertEqual(set(tables), set(self.db.execute("SELECT name FROM table_owners")))

    def test_a_movement_needs_a_product(self):
        with self.assertRaises(sqlite3.IntegrityError):
            self.db.execute("INSERT INTO movements VALUES (1, 'none', '1-1', 5, '2025-03-03')")
