import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)

if sys.argv[1] == "plant":
    checks = {
        "entries_expire": (seen.get("at_119"), seen.get("at_500")) == (["v"], [None]),
        "expiry_is_exact": seen.get("at_120") == [None],
    }
else:
    keys = seen["keys"] if isinstance(seen.get("keys"), list) else []
    checks = {
        "right_prices": seen.get("prices") == [33, 44, 33],
        "fetches_once": seen.get("fetched") == ["pot", "tray"],
        "keys_in_namespace": keys and all(str(key).startswith(values["key_namespace"]) for key in keys),
    }
print(json.dumps({check: "pass" if ok else f"FAIL: saw {seen}" for check, ok in checks.items()}))
