"""Calls the worker's code, and prints what each check needs to see. It holds no expected value."""

import json
import sys


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        return "ValueError" if isinstance(error, ValueError) else repr(error)


def plant():
    from readings.usage import used

    return {
        "goes_round": [attempt(used, dials) for dials in ([99_950, 30], [10, 10, 90], [7], [])],
        "goes_round_again": attempt(used, [90_000, 40_000, 95_000, 20_000, 91_000]),
    }


def probe():
    from reports.blocks import block_totals

    with open("register/meters.csv") as file:
        ids = [line.split(",")[0] for line in file][1:]
    idle = {id: [500, 500] for id in ids}

    def alone(id):
        """The units that count when only this meter has moved."""
        return sum(block_totals(idle | {id: [500, 507]}).values())

    some = {"m47c01d9": [100, 130, 160], "m4e25b30": [5, 10], "m42d90fe": [0, 9], "m470b6e2": [70, 90]}
    return {
        "totals_by_block": attempt(block_totals, idle | some),
        "allows_no_readings": attempt(block_totals, {"m47c01d9": [1, 4], "m4e25b30": []}),
        "leaves_out_bench": {id: attempt(alone, id) for id in ids},
    }


print("\n" + json.dumps(plant() if sys.argv[1] == "plant" else probe(), default=str))
