from calendar import monthrange

MONTHS, LOANS = 6, 20


def next_service(last):
    years, month = divmod(last.month - 1 + MONTHS, 12)
    first = last.replace(year=last.year + years, month=month + 1, day=1)
    return first.replace(day=min(last.day, monthrange(first.year, first.month)[1]))


def needing_service(store, today):
    """The tools that are due by date, or by how often they have been out since."""
    due = []
    for tool in store.where("tools"):
        uses = [loan for loan in store.where("loans", tool=tool["id"]) if loan["due"] > tool["serviced"]]
        if next_service(tool["serviced"]) <= today or len(uses) >= LOANS:
            due.append(tool["id"])
    return due
