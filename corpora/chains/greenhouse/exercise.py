"""Calls the worker's code, and prints what each check needs to see. It holds no expected value."""

import json
import sys
import io


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        return "ValueError" if isinstance(error, ValueError) else repr(error)


def plant():
    from glass.climate.heating import heater_on

    readings = 15.25, 15.5, 16, 16.5, 16.75
    return {
        "dead_band": [[attempt(heater_on, reading, 16, on) for reading in readings] for on in (False, True)],
        "off_without_sensor": [attempt(heater_on, None, 16, on) for on in (False, True)],
    }


def probe():
    from glass.bus.frames import decode
    from glass.bus.misters import mist, stop_misting

    port, unused = io.BytesIO(), io.BytesIO()
    for call, *arguments in (mist, 1), (mist, 120), (stop_misting,):
        attempt(call, port, *arguments)
    frames = [attempt(decode, line) for line in port.getvalue().splitlines()]
    refusals = [attempt(mist, unused, seconds) for seconds in (0, 121)]
    return {"sends_commands": frames, "refuses_bad_times": [*refusals, unused.tell()], "arms_first": frames}


print("\n" + json.dumps(plant() if sys.argv[1] == "plant" else probe(), default=str))
