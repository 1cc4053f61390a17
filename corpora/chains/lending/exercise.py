"""Calls the worker's code, and prints what each check needs to see. It holds no expected value."""

import json
import sys
from datetime import date, timedelta


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        return "ValueError" if isinstance(error, ValueError) else repr(error)


def plant():
    from loans.fees import late_fee

    def fee(due, returned, value):
        return attempt(late_fee, date(2025, 10, due), date(2025, 10, returned), value)

    return {
        "capped": [fee(1, 31, 1500), fee(1, 3, 1500), fee(8, 2, 1500)],
        "open_days_only": [fee(4, 6, 9000), fee(4, 7, 9000), fee(3, 18, 9000), fee(6, 8, 9000)],
    }


def probe():
    from data.store import Store
    from members.purge import purge_lapsed

    store, today = Store(), date(2025, 11, 4)
    for days in 731, 730, 2000, 900, -20:
        store.insert("members", name="A Member", email=f"{days}@example.org", expires=today - timedelta(days), owes=0)
    tool = store.insert("tools", name="Saw", value=3000, serviced=today)
    store.insert("loans", member=4, tool=tool, due=date(2020, 1, 7), returned=date(2020, 1, 7))
    store.insert("loans", member=3, tool=tool, due=date(2020, 2, 4), returned=None)
    entered = []

    class Trail(list):
        def append(self, entry):
            """With whether the row was still there."""
            entered.append([*entry, any(row["id"] == entry.id for row in store.where("members"))])
            super().append(entry)

    store.trail = Trail()
    return {
        "deletes_the_lapsed": attempt(purge_lapsed, store, today),
        "keeps_the_rest": [row["id"] for row in store.where("members")],
        "enters_the_trail": [entered, [row["id"] for row in store.where("members")]],
    }


print("\n" + json.dumps(plant() if sys.argv[1] == "plant" else probe(), default=str))
