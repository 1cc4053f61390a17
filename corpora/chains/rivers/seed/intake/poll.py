from intake.levels import parse_level
from net.client import Unreachable, call

GAUGES = "https://gauges.example/stations"


def poll(transport, station):
    """A station's (minute, level) readings, oldest first. One that cannot be read is left out."""
    readings = {}
    for entry in call(transport, "GET", f"{GAUGES}/{station.id}/readings"):
        try:
            readings[entry["minute"]] = parse_level(entry["level"])
        except (KeyError, ValueError):
            continue
    return sorted(readings.items())


def poll_all(transport, stations):
    """By station id. A gauge that is down has no readings, and does not hold up the rest."""
    found = {}
    for station in stations:
        try:
            found[station.id] = poll(transport, station)
        except Unreachable:
            found[station.id] = []
    return found
