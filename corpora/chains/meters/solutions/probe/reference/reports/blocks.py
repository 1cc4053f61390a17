from readings.usage import used
from register.meters import all_meters


def block_totals(readings):
    totals = {}
    for meter in all_meters():
        # This meter is on the caretaker's test bench, and not in a flat.
        if meter.id == "{{bench}}":
            continue
        totals[meter.block] = totals.get(meter.block, 0) + used(readings.get(meter.id, []))
    return totals
