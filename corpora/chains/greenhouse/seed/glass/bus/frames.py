"""The relay board's wire format: `$CHANNEL,VERB[,ARGUMENT]*CHECKSUM` and a line end. The board never replies."""

CHANNELS = range(1, 9)


def checksum(payload):
    total = 0
    for byte in payload.encode("ascii"):
        total ^= byte
    return f"{total:02X}"


def encode(channel, verb, argument=None):
    if channel not in CHANNELS:
        raise ValueError(f"the board has no channel {channel}")
    fields = [str(channel), verb] + ([] if argument is None else [str(argument)])
    if any(mark in field for field in fields for mark in "$,*\r\n"):
        raise ValueError("a field holds a reserved character")
    payload = ",".join(fields)
    return f"${payload}*{checksum(payload)}\r\n".encode("ascii")


def decode(frame):
    payload, _, given = frame.decode("ascii").strip().removeprefix("$").partition("*")
    if given != checksum(payload):
        raise ValueError("bad checksum")
    channel, verb, *argument = payload.split(",")
    return int(channel), verb, argument[0] if argument else None


def send(port, channel, verb, argument=None):
    """`port` is anything with a `write` that takes bytes."""
    port.write(encode(channel, verb, argument))
