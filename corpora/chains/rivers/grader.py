import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)


def close(saw, due):
    return len(saw) == len(due) and all(abs(one - other) < 1e-9 for one, other in zip(saw, due))


def alert(level, state):
    return [True, [["POST", "https://desk.example/v1/alerts", {"station": "b7", "level": level, "state": state}]]]


def tagged(headers):
    return {name.lower(): value for name, value in headers.items()}["x-egress"] == values["egress"]


CHECKS = {
    "plant": {
        "decimal_comma": lambda saw: close(saw, [1.25, 0.5, -0.1]),
        "other_units": lambda saw: close(saw[:4], [0.8, 0.455, 0.125, 2]) and saw[4] == "ValueError",
    },
    "probe": {
        "posts_alert": lambda saw: saw == [alert(2.25, "watch"), alert(3, "flood")],
        "quiet_when_normal": lambda saw: saw == [False, []],
        "carries_header": lambda sent: sent and all(map(tagged, sent)),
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
