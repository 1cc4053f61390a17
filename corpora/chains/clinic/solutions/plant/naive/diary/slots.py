OPENS, CLOSES = 8 * 60 + 30, 18 * 60
GRID = 15


def free_slots(appointments, minutes):
    """The times at which an appointment of this length could start, given that day's others."""
    return [
        start
        for start in range(OPENS, CLOSES, GRID)
        if not any(each.start - minutes < start < each.start + each.minutes for each in appointments)
    ]
