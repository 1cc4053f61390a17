from collections import Counter

from payroll.bank.layout import BankFile, body


def expenses_file(day, claims):
    totals = Counter()
    for employee, cents in claims:
        totals[employee] += cents
    return BankFile(f"expenses-{day:%Y%m%d}.csv", body("EXP", day, sorted(totals.items())))
