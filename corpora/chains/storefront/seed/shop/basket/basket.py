from shop.basket.delivery import delivery
from shop.basket.discounts import spread, worth


class Basket:
    def __init__(self, catalog, voucher=None):
        self.catalog, self.voucher, self.counts = catalog, voucher, {}

    def add(self, sku, count=1):
        """A negative count takes some out."""
        self.catalog[sku]
        self.counts[sku] = self.counts.get(sku, 0) + count
        if self.counts[sku] <= 0:
            del self.counts[sku]

    def amounts(self):
        return [self.catalog[sku].cents * count for sku, count in self.counts.items()]

    def total(self):
        subtotal = sum(self.amounts())
        goods = subtotal - worth(self.voucher, subtotal)
        grams = sum(self.catalog[sku].grams * count for sku, count in self.counts.items())
        return goods + delivery(grams, goods)

    def refund(self, sku):
        """What was paid for one line, after its part of the voucher."""
        amounts = self.amounts()
        parts = spread(worth(self.voucher, sum(amounts)), amounts)
        line = list(self.counts).index(sku)
        return amounts[line] - parts[line]
