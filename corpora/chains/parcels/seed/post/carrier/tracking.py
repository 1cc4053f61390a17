"""The carrier's feed: `consignment|time|code` on each line, in no particular order."""

from datetime import datetime, timedelta

STATES = {"CO": "collected", "HB": "at the hub", "OD": "out for delivery", "DL": "delivered", "RT": "returned"}
FINAL = ("delivered", "returned")


def latest(feed):
    """Each consignment's last known time and state. Codes that we do not know are skipped."""
    found = {}
    for line in filter(None, feed.splitlines()):
        number, time, code = line.split("|")
        if code in STATES:
            event = datetime.fromisoformat(time), STATES[code]
            found[number] = max(event, found.get(number, event))
    return found


def stuck(feed, now, days=3):
    waiting = ((number, time) for number, (time, state) in latest(feed).items() if state not in FINAL)
    return sorted(number for number, time in waiting if now - time > timedelta(days=days))
