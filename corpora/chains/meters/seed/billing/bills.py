from collections import namedtuple

from billing.tariff import charge
from billing.terms import due_date
from readings.usage import used
from register.meters import all_meters

Bill = namedtuple("Bill", "meter units pence due estimated")
USUAL_UNITS = 6
"""For each day, where a flat has sent too few readings."""


def bills(readings, start, end):
    days, result = (end - start).days, []
    for meter in all_meters():
        dials = readings.get(meter.id, [])
        estimated = len(dials) < 2
        units = USUAL_UNITS * days if estimated else used(dials)
        result.append(Bill(meter, units, charge(units, days), due_date(end), estimated))
    return result


def letter(bill):
    units = f"{'an estimated ' if bill.estimated else ''}{bill.units} units"
    amount = f"{bill.pence // 100}.{bill.pence % 100:02}"
    return f"{bill.meter.block} {bill.meter.flat}: {units}. Please pay {amount} by {bill.due}."
