BARS = "_.-=#"


def sparkline(levels):
    low, high = min(levels), max(levels)
    if low == high:
        return BARS[0] * len(levels)
    return "".join(BARS[round((level - low) / (high - low) * (len(BARS) - 1))] for level in levels)
