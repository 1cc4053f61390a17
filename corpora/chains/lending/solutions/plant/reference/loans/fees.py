PENCE_A_DAY = 200
SHUT = (6, 0)


def late_fee(due, returned, value):
    days = range(1, (returned - due).days + 1)
    return min(value, PENCE_A_DAY * sum((due.weekday() + day) % 7 not in SHUT for day in days))
