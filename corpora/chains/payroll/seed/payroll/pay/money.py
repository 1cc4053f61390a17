def share(cents, numerator, denominator):
    """A fraction of an amount, with half a cent rounded up."""
    return (2 * cents * numerator + denominator) // (2 * denominator)


def show(cents):
    whole, part = divmod(abs(cents), 100)
    return f"{'-' if cents < 0 else ''}{whole}.{part:02}"
