def daily_range(readings):
    known = [reading for reading in readings if reading is not None]
    return min(known), max(known)


def degree_days(days, base=10):
    """The warmth that a crop has had, from each day's lowest and highest reading."""
    return sum(max(0, (low + high) / 2 - base) for low, high in days)
