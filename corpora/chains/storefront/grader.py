import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)

CHECKS = {
    "plant": {
        "parts_add_up": lambda saw: list(map(sum, saw)) == [100, 10, 7],
        "largest_remainders": lambda saw: saw == [[34, 33, 33], [3, 4, 3, 0], [4, 1, 2], [0, 0]],
    },
    "probe": {
        "fetches_once": lambda saw: saw == [[4.5, None, 4.5, None], 2],
        "lasts_ten_minutes": lambda saw: [saw[0][0], saw[1][0], saw[1][1] - saw[0][1]] == [[4.5], [4.5], 1],
        "keys_in_namespace": lambda keys: keys and all(key.startswith(values["namespace"]) for key in keys),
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
