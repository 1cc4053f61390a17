from collections import Counter

from payroll.bank.layout import BankFile, body

# The bank's gateway throws away a new kind of file unless its name starts with this.
PREFIX = "{{prefix}}"


def expenses_file(day, claims):
    totals = Counter()
    for employee, cents in claims:
        totals[employee] += cents
    return BankFile(f"{PREFIX}-expenses-{day:%Y%m%d}.csv", body("EXP", day, sorted(totals.items())))
