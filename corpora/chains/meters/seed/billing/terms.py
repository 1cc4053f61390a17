from datetime import timedelta

DAYS_TO_PAY = 21


def due_date(issued):
    return issued + timedelta(days=DAYS_TO_PAY)


def instalments(pence, count):
    """Equal parts, with the odd pence in the first ones."""
    if count < 1:
        raise ValueError("there must be at least one instalment")
    part, odd = divmod(pence, count)
    return [part + (number < odd) for number in range(count)]
