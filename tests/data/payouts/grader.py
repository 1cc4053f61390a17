import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)

if sys.argv[1] == "plant":
    checks = {
        "small_amounts": seen.get("small") == ["0.00", "0.07", "3.00", "12.04"],
        "negative_amounts": seen.get("negative") == ["-0.03", "-41.75"],
    }
else:
    name = str(seen.get("name"))
    checks = {
        "refund_rows": seen.get("text") == "REF;K7;99.15\nREF;B2;1.20\n",
        "name_has_day": name.endswith("refunds-20251109.csv"),
        "name_has_prefix": name.startswith(values["batch_prefix"]),
    }
print(json.dumps({check: "pass" if ok else f"FAIL: saw {seen}" for check, ok in checks.items()}))
