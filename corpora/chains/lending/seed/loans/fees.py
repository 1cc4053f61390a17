PENCE_A_DAY = 200


def late_fee(due, returned, value):
    return max(0, (returned - due).days) * PENCE_A_DAY
