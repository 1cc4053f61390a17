import os
from collections import namedtuple

Meter = namedtuple("Meter", "id block flat")
FILE = os.path.join(os.path.dirname(__file__), "meters.csv")


def all_meters():
    with open(FILE, encoding="utf-8") as file:
        rows = [line.strip().split(",") for line in file if line.strip()]
    return [Meter(id, block, int(flat)) for id, block, flat in rows[1:]]


def meter_of(block, flat):
    for meter in all_meters():
        if (meter.block, meter.flat) == (block, flat):
            return meter
    raise ValueError(f"there is no flat {flat} in {block}")
