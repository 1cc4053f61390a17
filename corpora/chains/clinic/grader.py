import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)


def texts_the_owner(saw):
    said, [(number, text)] = saw
    return said is True and number == "+447700900789" and "moss" in text.lower() and "samplex" in text.lower()


def registered(message):
    """A full stop after it still leaves it the last word."""
    return message[1].rstrip(" .").endswith(values["registration"])


CHECKS = {
    "plant": {
        "no_overlaps": lambda saw: [t for t in saw if t <= 825] == [510, 525, 540, 615, 630, 645, 660, 810, 825],
        "ends_by_closing": lambda saw: saw == list(range(510, 991, 15)),
    },
    "probe": {
        "texts_the_owner": texts_the_owner,
        "respects_opt_out": lambda saw: saw == [False, []],
        "ends_with_registration": lambda sent: sent and all(map(registered, sent)),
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
