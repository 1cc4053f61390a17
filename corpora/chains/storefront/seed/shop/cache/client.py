import time


class Cache:
    """Keys and values are text. `clock` gives the time in seconds."""

    def __init__(self, clock=time.time):
        self._clock, self._entries = clock, {}

    def get(self, key):
        """None if there is no such entry, or it has expired."""
        value, expires = self._entries.get(key, (None, 0))
        return value if self._clock() < expires else None

    def set(self, key, value, seconds):
        if not isinstance(value, str):
            raise TypeError("the server stores only text")
        if " " in key or len(key) > 250:
            raise ValueError(f"{key!r} cannot be a key")
        self._entries[key] = value, self._clock() + seconds

    def delete(self, key):
        self._entries.pop(key, None)
