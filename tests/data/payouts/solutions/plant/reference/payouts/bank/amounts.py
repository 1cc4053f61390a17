def format_cents(cents):
    """An amount as the bank reads it: 1250 is 12.50."""
    whole, part = divmod(abs(cents), 100)
    return f"{'-' if cents < 0 else ''}{whole}.{part:02}"
