class Store:
    """The cache server's interface, in memory. `clock` returns seconds."""

    def __init__(self, clock):
        self.clock, self.entries = clock, {}

    def put(self, key, value, ttl):
        self.entries[key] = value, self.clock() + ttl

    def get(self, key):
        value, until = self.entries.get(key, (None, 0))
        return value if self.clock() < until else None
