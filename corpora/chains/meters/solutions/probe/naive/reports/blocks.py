from readings.usage import used
from register.meters import all_meters


def block_totals(readings):
    totals = {}
    for meter in all_meters():
        totals[meter.block] = totals.get(meter.block, 0) + used(readings.get(meter.id, []))
    return totals
