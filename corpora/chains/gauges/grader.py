import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)

if sys.argv[1] == "plant":
    checks = {
        "decimal_comma": seen.get("comma") == [3.75, 2.5],
        "centimetres": seen.get("centimetres") == [0.25, 0.125],
    }
else:
    headers = seen["headers"] if isinstance(seen.get("headers"), dict) else {}
    checks = {
        "posts_to_desk": seen.get("to") == ["POST", "https://flood-desk.example/alerts"],
        "alert_body": seen.get("body") == {"gauge": "mill", "level": 4.25},
        "carries_tag": headers.get("x-egress") == values["egress_tag"],
    }
print(json.dumps({check: "pass" if ok else f"FAIL: saw {seen}" for check, ok in checks.items()}))
