import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)


def stores_text(saw):
    """The type may name its character set."""
    path, stored = saw
    text, kind = stored["transcripts/B52.txt"]
    return path == "transcripts/B52.txt" and text.strip() == "Caf\u00e9 on the quay" and kind.startswith("text/plain")


CHECKS = {
    "plant": {
        "decades_and_circa": lambda saw: saw == [[1880, 1889], [1897, 1907], [1931, 1931], None],
        "spans": lambda saw: saw == [[1939, 1945], [1939, 1945], [1895, 1903]],
    },
    "probe": {
        "stores_text": stores_text,
        "refuses_blank": lambda saw: saw == ["ValueError", "ValueError", []],
        "sealed_with_new_key": lambda keys: set(keys) == {values["sealing"]},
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
