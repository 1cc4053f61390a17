from collections import namedtuple

Entry = namedtuple("Entry", "action table id authority")
TABLES = ("members", "tools", "loans", "reservations")


class Store:
    def __init__(self):
        self._rows = {table: {} for table in TABLES}
        self._last_id = 0
        self.trail = []

    def insert(self, table, **fields):
        self._last_id += 1
        self._rows[table][self._last_id] = {"id": self._last_id, **fields}
        return self._last_id

    def get(self, table, id):
        return dict(self._rows[table][id])

    def update(self, table, id, **fields):
        self._rows[table][id].update(fields)

    def delete(self, table, id):
        del self._rows[table][id]

    def where(self, table, **wanted):
        """Copies of the rows with these values, oldest first."""
        rows = self._rows[table].values()
        return [dict(row) for row in rows if all(row[name] == value for name, value in wanted.items())]

    def enter(self, action, table, id, authority=None):
        """Add to the trail, which the trustees can read."""
        self.trail.append(Entry(action, table, id, authority))
