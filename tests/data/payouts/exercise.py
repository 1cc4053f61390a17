import json
import sys
from datetime import date

if sys.argv[1] == "plant":
    from payouts.bank.amounts import format_cents

    seen = {"small": [format_cents(c) for c in (0, 7, 300, 1204)], "negative": [format_cents(c) for c in (-3, -4175)]}
else:
    from payouts.bank.refunds import refund_file

    name, text = refund_file(date(2025, 11, 9), [("K7", 9915), ("B2", 120)])
    seen = {"name": name, "text": text}
print("\n" + json.dumps(seen))
