from glass.bus.frames import send

CHANNELS = {"north": 1, "south": 2}


def set_vent(port, side, percent):
    if not 0 <= percent <= 100:
        raise ValueError("a vent opens from 0 to 100 percent")
    send(port, CHANNELS[side], "POS", percent)


def close_all(port):
    for side in CHANNELS:
        set_vent(port, side, 0)
