def highest(levels):
    """The day's highest level, or None if there were no readings."""
    return max(levels, default=None)
