from alerts.stations import state
from net.client import call

DESK = "https://desk.example/v1/alerts"


def notify_desk(transport, station, level):
    if (now := state(station, level)) == "normal":
        return False
    alert = {"station": station.id, "level": level, "state": now}
    # The proxy bins a new request that does not carry this header.
    call(transport, "POST", DESK, alert, headers={"X-Egress": "{{egress}}"})
    return True
