import json
import sys

if sys.argv[1] == "plant":
    from intake.readings import parse_level

    seen = {
        "comma": [round(parse_level(text), 6) for text in ("3,75 m", "2.5 m")],
        "centimetres": [round(parse_level(text), 6) for text in ("25 cm", "12,5 cm")],
    }
else:
    from alerts.webhook import alert_request

    request = alert_request("mill", 4.25)
    headers = {name.lower(): value for name, value in request["headers"].items()}
    seen = {"to": [request["method"], request["url"]], "body": json.loads(request["body"]), "headers": headers}
print("\n" + json.dumps(seen))
