STANDING_PENCE = 18
"""For each day."""
CHEAP_UNITS, CHEAP_PENCE, DEAR_PENCE = 4, 21, 29
"""The first few units of each day are cheaper."""
TAX_PERCENT = 5


def charge(units, days):
    cheap = min(units, CHEAP_UNITS * days)
    net = STANDING_PENCE * days + cheap * CHEAP_PENCE + (units - cheap) * DEAR_PENCE
    return net + net * TAX_PERCENT // 100
