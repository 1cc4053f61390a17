import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)

CHECKS = {
    "plant": {
        "aisles_by_number": lambda saw: saw == ["2-7", "3-9", "3-10", "10-4", "11-1"],
        "one_way_system": lambda saw: saw == ["1-2", "1-12", "2-11", "2-3", "4-20", "4-1"],
    },
    "probe": {
        "takes_counts": lambda saw: saw == [True] * 4,
        "refuses_bad_counts": lambda saw: saw == [False] * 6,
        "has_new_owner": lambda owners: owners["counts"] == values["owner"],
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
