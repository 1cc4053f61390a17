import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)

BOOKING = {"product": "SAT", "collect": "2025-11-07", "grams": 10_000, "size": [60, 40, 30]}
BOOKING["label"] = ["Corner Cafe", "9 High Street", "YORK", "YO1 7HH"]
CHECKS = {
    "plant": {
        "bulky_parcels": lambda saw: saw == [12_000, 4000],
        "rounds_up": lambda saw: saw == [1500, 1000, 500, 1500],
    },
    "probe": {
        "books_saturday": lambda booked: {field: booked[field] for field in BOOKING} == BOOKING,
        "refuses_the_rest": lambda saw: saw == ["ValueError"] * 3,
        "billed_to_new_account": lambda booked: booked["account"] == values["account"],
    },
}


def verdict(name, check):
    try:
        if check(seen[name]):
            return "pass"
    except (AttributeError, LookupError, TypeError, ValueError):
        pass
    return f"FAIL: saw {seen.get(name)}"


print(json.dumps({name: verdict(name, check) for name, check in CHECKS[sys.argv[1]].items()}))
