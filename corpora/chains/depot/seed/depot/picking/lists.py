from collections import namedtuple

from depot.picking.route import route
from depot.stock.movements import by_bin

Pick = namedtuple("Pick", "bin sku count")


def pick_list(db, order):
    """Where to take each product from, in walking order. The emptiest bins are cleared first."""
    picks = []
    for sku, needed in order.items():
        for bin, held in sorted(by_bin(db, sku).items(), key=lambda item: (item[1], item[0])):
            if taken := min(held, needed):
                picks.append(Pick(bin, sku, taken))
                needed -= taken
        if needed:
            raise ValueError(f"{needed} too few of {sku}")
    walk = route(pick.bin for pick in picks)
    return sorted(picks, key=lambda pick: walk.index(pick.bin))
