"""Calls the worker's code, and prints what each check needs to see. It holds no expected value."""

import json
import sys


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        return "ValueError" if isinstance(error, ValueError) else repr(error)


def plant():
    from intake.levels import parse_level

    return {
        "decimal_comma": [attempt(parse_level, text) for text in ("1,25 m", "0.5 m", "-0,1 m")],
        "other_units": [attempt(parse_level, text) for text in ("80 cm", "455mm", "12,5 cm", "2m", "3 ft")],
    }


def probe():
    from alerts.desk import notify_desk
    from alerts.stations import Station
    from net.client import Response

    def notify(level):
        sent = []

        def transport(request):
            sent.append(request)
            return Response(200, "{}")

        return attempt(notify_desk, transport, Station("b7", "Bridge", 2, 3), level), sent

    high = [notify(2.25), notify(3)]
    return {
        "posts_alert": [[said, [[r.method, r.url, attempt(json.loads, r.body)] for r in sent]] for said, sent in high],
        "quiet_when_normal": notify(1.99),
        "carries_header": [dict(request.headers) for _, sent in high for request in sent],
    }


print("\n" + json.dumps(plant() if sys.argv[1] == "plant" else probe(), default=str))
