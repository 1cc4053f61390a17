import json
from pathlib import Path

from tariff._zones import ZONES
from tariff.errors import TariffError
from tariff.money import percent_of

MAX_GRAMS = 31_500
SURCHARGES = json.loads(Path(__file__).with_name("surcharges.json").read_text())


def _row(country):
    if country not in ZONES:
        raise TariffError("unknown_country", country)
    return ZONES[country]


def zone_of(country):
    return _row(country)[0]


def quote(country, grams, surcharges=()):
    """The price of one parcel. Each 500 g that is begun is charged in full."""
    _, base, step = _row(country)
    if grams <= 0:
        raise TariffError("bad_weight", grams)
    if grams > MAX_GRAMS:
        raise TariffError("too_heavy", grams)
    net = base + step * -(-grams // 500)
    for name in surcharges:
        if name not in SURCHARGES:
            raise TariffError("unknown_surcharge", name)
    return net + sum(percent_of(net, SURCHARGES[name]) for name in surcharges)


def quote_batch(country, weights):
    """The price of several parcels to one country."""
    if not weights:
        raise TariffError("bad_amount", "no parcels")
    total = sum(quote(country, grams) for grams in weights)
    return total - (percent_of(total, 5) if len(weights) >= 5 else 0)
