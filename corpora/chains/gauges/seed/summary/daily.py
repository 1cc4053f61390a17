def highest(levels):
    """The day's highest level."""
    return max(levels)
