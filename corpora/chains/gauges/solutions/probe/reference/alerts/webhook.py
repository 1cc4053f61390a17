import json

DESK = "https://flood-desk.example/alerts"


def alert_request(gauge, level):
    """A POST to the desk, as a dict of method, url, headers and body. The body is JSON with gauge and level."""
    headers = {"Content-Type": "application/json", "X-Egress": "{{egress_tag}}"}
    return {"method": "POST", "url": DESK, "headers": headers, "body": json.dumps({"gauge": gauge, "level": level})}
