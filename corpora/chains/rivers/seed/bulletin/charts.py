BARS = "_.-=#"


def sparkline(levels):
    low, high = min(levels), max(levels)
    return "".join(BARS[round((level - low) / (high - low) * (len(BARS) - 1))] for level in levels)
