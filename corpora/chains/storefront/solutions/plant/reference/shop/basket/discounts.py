from collections import namedtuple

Voucher = namedtuple("Voucher", "percent cents minimum", defaults=(0, 0, 0))


def worth(voucher, subtotal):
    if voucher is None or subtotal < voucher.minimum:
        return 0
    return min(subtotal, voucher.cents + subtotal * voucher.percent // 100)


def spread(discount, amounts):
    """Each line's part of a discount, in proportion to its amount. The parts add up to the discount.

    Parts are rounded down, and the cents left over go one each to the lines that lost most by that,
    the earlier line first in a tie. If every line is free, every part is 0.
    """
    total = sum(amounts)
    if not total:
        return [0] * len(amounts)
    parts = [discount * amount // total for amount in amounts]
    by_loss = sorted(range(len(amounts)), key=lambda line: -(discount * amounts[line] % total))
    for line in by_loss[: discount - sum(parts)]:
        parts[line] += 1
    return parts
