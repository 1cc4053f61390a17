from reports.tables import table

GRACE_DAYS = 14


def arrears(debts, today):
    """From (flat, pence, due date) for each unpaid bill: who is well overdue, the largest debt first."""
    owed = {}
    for flat, pence, due in debts:
        if (today - due).days > GRACE_DAYS:
            owed[flat] = owed.get(flat, 0) + pence
    return table(["Flat", "Pence"], sorted(owed.items(), key=lambda item: (-item[1], item[0])))
