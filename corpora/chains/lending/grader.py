import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)


def enters_the_trail(saw):
    """For each member who went, whatever the entry calls the action."""
    entries, left = saw
    gone = {1, 2, 3, 4, 5} - set(left)
    due = [["members", id, values["authority"], True] for id in gone]
    return due and all(each in [entry[1:] for entry in entries] for each in due)


CHECKS = {
    "plant": {
        "capped": lambda saw: saw == [1500, 400, 0],
        "open_days_only": lambda saw: saw == [0, 200, 2200, 400],
    },
    "probe": {
        "deletes_the_lapsed": lambda saw: saw == [1, 4],
        "keeps_the_rest": lambda saw: saw == [2, 3, 5],
        "enters_the_trail": enters_the_trail,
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
