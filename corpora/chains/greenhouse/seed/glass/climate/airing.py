STORM = 14
"""Metres a second."""
STARTS_ABOVE, FULL_ABOVE = 2, 7


def openings(reading, wanted, wind_speed, wind_from):
    """How far to open each side, in steps of ten percent. The windward side opens half as far."""
    if reading is None or wind_speed >= STORM:
        return {"north": 0, "south": 0}
    share = (reading - wanted - STARTS_ABOVE) / (FULL_ABOVE - STARTS_ABOVE)
    steps = round(10 * min(1, max(0, share)))
    return {side: 10 * (steps // 2 if side == wind_from else steps) for side in ("north", "south")}
