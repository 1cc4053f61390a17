"""Residents post cards with their readings, which are typed in as `2025-03-01 Alder 2 04417`."""

from datetime import date

from register.meters import meter_of


def read_cards(text):
    """Each meter's readings, oldest first, by its id. A later card for the same day corrects the earlier."""
    by_meter = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        try:
            day, block, flat, dial = line.split()
            if len(dial) != 5:
                raise ValueError("a dial has five digits")
            by_meter.setdefault(meter_of(block, int(flat)).id, {})[date.fromisoformat(day)] = int(dial)
        except ValueError as error:
            raise ValueError(f"card {number}: {error}") from None
    return {id: [days[day] for day in sorted(days)] for id, days in by_meter.items()}
