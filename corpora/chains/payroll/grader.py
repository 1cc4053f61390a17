import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)

ROWS = ["HDR;20251109", "EXP;30004000;MIXER;120.00", "EXP;10002000;DELIVERY VAN;10.05", "END;2;130.05"]
CHECKS = {
    "plant": {
        "whole_night": lambda saw: saw == [420, 120, 480, 120, 0, 120],
        "breaks_unpaid": lambda saw: saw == [390, 345, 120, 450],
    },
    "probe": {
        "expense_rows": lambda text: text.splitlines() == ROWS,
        "name_has_day": lambda name: name.endswith("expenses-20251109.csv"),
        "name_has_prefix": lambda name: name.startswith(values["prefix"]),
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
