PLAUSIBLE = (-30, 70)


def celsius(raw):
    """The probes give sixteenths of a degree, as 16 bits in two's complement."""
    if raw is None:
        return None
    degrees = (raw - 0x10000 if raw & 0x8000 else raw) / 16
    return degrees if PLAUSIBLE[0] <= degrees <= PLAUSIBLE[1] else None


def consensus(readings):
    """The median of the probes that answered."""
    known = sorted(reading for reading in readings if reading is not None)
    if not known:
        return None
    middle = len(known) // 2
    return known[middle] if len(known) % 2 else (known[middle - 1] + known[middle]) / 2
