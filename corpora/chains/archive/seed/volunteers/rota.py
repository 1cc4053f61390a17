MOST_AT_ONCE = 3


class Rota:
    """Who has which photographs out."""

    def __init__(self, records):
        self._waiting, self._out, self.finished = list(records), {}, {}

    def take(self, volunteer):
        held = self._out.setdefault(volunteer, [])
        if len(held) == MOST_AT_ONCE:
            raise ValueError(f"{volunteer} already has {MOST_AT_ONCE} photographs")
        if not self._waiting:
            return None
        held.append(self._waiting.pop(0))
        return held[-1]

    def finish(self, volunteer, record):
        self._out[volunteer].remove(record)
        self.finished[volunteer] = self.finished.get(volunteer, 0) + 1

    def leave(self, volunteer):
        """What they had goes to the front of the queue."""
        self._waiting[:0] = self._out.pop(volunteer, [])
