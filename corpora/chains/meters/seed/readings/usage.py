def used(dials):
    """The units between the first and the last of a meter's readings, which come oldest first."""
    if len(dials) < 2:
        return 0
    return dials[-1] - dials[0]
