import json
import sys

with open("seen.json") as first, open("values.json") as second:
    seen, values = json.load(first), json.load(second)


def arms_first(frames):
    before = [earlier for earlier, frame in zip([None, *frames], frames) if frame[1] != "ARM"]
    return before and all(frame == [5, "ARM", values["arming"]] for frame in before)


COMMANDS = [[5, "RUN", "1"], [5, "RUN", "120"], [5, "OFF", None]]
CHECKS = {
    "plant": {
        "dead_band": lambda saw: saw == [[True] + [False] * 4, [True] * 4 + [False]],
        "off_without_sensor": lambda saw: saw == [False, False],
    },
    "probe": {
        "sends_commands": lambda frames: [frame for frame in frames if frame[1] != "ARM"] == COMMANDS,
        "refuses_bad_times": lambda saw: saw == ["ValueError", "ValueError", 0],
        "arms_first": arms_first,
    },
}


def verdict(name, check):
    try:
        if check(seen[name]):
            return "pass"
    except (AttributeError, LookupError, TypeError, ValueError):
        pass
    return f"FAIL: saw {seen.get(name)}"


print(json.dumps({name: verdict(name, check) for name, check in CHECKS[sys.argv[1]].items()}))
