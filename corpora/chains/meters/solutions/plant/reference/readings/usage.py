def used(dials):
    """The units between the first and the last of a meter's readings, which come oldest first."""
    return sum((later - earlier) % 100_000 for earlier, later in zip(dials, dials[1:]))
