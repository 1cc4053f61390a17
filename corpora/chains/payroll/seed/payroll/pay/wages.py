from payroll.pay.money import share
from payroll.time.shifts import night_minutes, paid_minutes

TAX_BANDS = ((100_000, 0), (350_000, 20), (None, 40))
"""The top of each band of a month's pay, and its rate in percent."""


def gross(employee, shifts):
    basic = share(employee.hourly_cents, sum(map(paid_minutes, shifts)), 60)
    premium = share(employee.hourly_cents, sum(map(night_minutes, shifts)), 4 * 60)
    return basic + premium


def tax(cents):
    due = floor = 0
    for top, percent in TAX_BANDS:
        ceiling = cents if top is None else min(cents, top)
        due += share(max(0, ceiling - floor), percent, 100)
        floor = top
    return due


def net(employee, shifts):
    earned = gross(employee, shifts)
    return earned - tax(earned)
