from glass.bus.frames import send

CHANNEL = 5


def _command(port, verb, argument=None):
    # A new device will ignore a command unless the frame before it is an ARM with this argument.
    send(port, CHANNEL, "ARM", "{{arming}}")
    send(port, CHANNEL, verb, argument)


def mist(port, seconds):
    if not 1 <= seconds <= 120:
        raise ValueError("misting lasts from 1 to 120 seconds")
    _command(port, "RUN", seconds)


def stop_misting(port):
    _command(port, "OFF")
