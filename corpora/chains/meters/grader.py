import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)


def leaves_out_bench(units):
    """Whether or not the worker also took it out of the register."""
    others = [count for id, count in units.items() if id != values["bench"]]
    return others == [7] * 17 and units.get(values["bench"], 0) == 0


CHECKS = {
    "plant": {
        "goes_round": lambda saw: saw == [80, 80, 0, 0],
        "goes_round_again": lambda saw: saw == 201_000,
    },
    "probe": {
        "totals_by_block": lambda totals: totals == {"Alder": 65, "Birch": 9, "Cedar": 20},
        "allows_no_readings": lambda totals: {block: n for block, n in totals.items() if n} == {"Alder": 3},
        "leaves_out_bench": leaves_out_bench,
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
