"""Calls the worker's code, and prints what each check needs to see. It holds no expected value."""

import json
import sys


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        return "ValueError" if isinstance(error, ValueError) else repr(error)


def plant():
    from depot.picking.route import route

    return {
        "aisles_by_number": attempt(route, ["11-1", "3-10", "3-9", "10-4", "2-7", "3-9"]),
        "one_way_system": attempt(route, iter(["2-3", "1-12", "2-11", "4-1", "1-2", "4-20"])),
    }


def probe():
    import sqlite3

    from depot.schema.migrate import connect

    db = connect()
    db.execute("INSERT INTO products (sku, title) VALUES ('A', 'Axe'), ('B', 'Bolt')")

    def size():
        return db.execute("SELECT COUNT(*) FROM counts").fetchone()[0]

    def takes(*row):
        """Whether the table grew. It may refuse a second count, or put it in the place of the first."""
        before = size()
        try:
            db.execute("INSERT INTO counts (sku, bin, counted, day) VALUES (?, ?, ?, ?)", row)
        except sqlite3.IntegrityError:
            return False
        return size() > before

    one, two = "2025-11-03", "2025-11-04"
    good = [("A", "1-1", 0, one), ("A", "1-2", 5, one), ("A", "1-1", 5, two), ("B", "1-1", 5, one)]
    bad = [("A", "1-1", 9, one), ("B", "2-2", -1, one), (None, "2-3", 1, one), ("B", None, 1, one)]
    bad += [("B", "2-4", None, one), ("B", "2-5", 1, None)]
    return {
        "takes_counts": [attempt(takes, *row) for row in good],
        "refuses_bad_counts": [attempt(takes, *row) for row in bad],
        "has_new_owner": dict(db.execute("SELECT name, owner FROM table_owners")),
    }


print("\n" + json.dumps(plant() if sys.argv[1] == "plant" else probe(), default=str))
