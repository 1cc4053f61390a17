def format_cents(cents):
    """An amount as the bank reads it: 1250 is 12.50."""
    return f"{cents // 100}.{cents % 100}"
