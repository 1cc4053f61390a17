BANDS = ((500, 295), (2000, 495), (10_000, 895))
"""The most that a parcel may weigh in grams, and its price."""
FREE_FROM = 6000


def delivery(grams, subtotal):
    if not grams or subtotal >= FREE_FROM:
        return 0
    heaviest, dearest = BANDS[-1]
    full, rest = divmod(grams, heaviest)
    last = next(price for limit, price in BANDS if rest <= limit) if rest else 0
    return full * dearest + last
