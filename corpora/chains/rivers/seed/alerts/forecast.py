WINDOW = 120


def rise_per_hour(readings):
    """The least-squares slope of the last two hours. None with too few readings."""
    recent = [(minute, level) for minute, level in readings if minute >= readings[-1][0] - WINDOW]
    if len(recent) < 2:
        return None
    middle = sum(minute for minute, _ in recent) / len(recent)
    spread = sum((minute - middle) ** 2 for minute, _ in recent)
    return 60 * sum((minute - middle) * level for minute, level in recent) / spread


def hours_to_flood(station, readings):
    rise = rise_per_hour(readings)
    if rise is None or rise <= 0:
        return None
    return max(0, (station.flood - readings[-1][1]) / rise)
