from glass.bus.frames import send

CHANNEL = 3


def set_heater(port, on):
    send(port, CHANNEL, "ON" if on else "OFF")
