import importlib
import os
import sqlite3


def migrations():
    names = sorted(name[:-3] for name in os.listdir(os.path.dirname(__file__)) if name.endswith(".py"))
    return [(int(name[1:4]), name) for name in names if name[0] == "m" and name[1:4].isdigit()]


def upgrade(db):
    """Apply the migrations that this database lacks, and return their names."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    due = [(number, name) for number, name in migrations() if number > version]
    for number, name in due:
        with db:
            importlib.import_module(f"depot.schema.{name}").apply(db)
            db.execute(f"PRAGMA user_version = {number}")
    return [name for _, name in due]


def connect(path=":memory:"):
    db = sqlite3.connect(path)
    db.execute("PRAGMA foreign_keys = ON")
    upgrade(db)
    return db
