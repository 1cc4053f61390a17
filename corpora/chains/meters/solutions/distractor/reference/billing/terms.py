from datetime import timedelta

DAYS_TO_PAY = 21


def due_date(issued):
    day = issued + timedelta(days=DAYS_TO_PAY)
    return day + timedelta(days=7 - day.weekday()) if day.weekday() > 4 else day


def instalments(pence, count):
    """Equal parts, with the odd pence in the first ones."""
    if count < 1:
        raise ValueError("there must be at least one instalment")
    part, odd = divmod(pence, count)
    return [part + (number < odd) for number in range(count)]
