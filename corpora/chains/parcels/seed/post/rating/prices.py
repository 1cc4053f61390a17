from post.addresses.postcodes import zone
from post.rating.weight import STEP, chargeable_grams

TARIFFS = {"STD": (320, 35), "EXP": (690, 55)}
"""For each product, the pence for a parcel, and for each step of its weight."""
REMOTE_PENCE = 800
LONG_SIDE, LONG_PENCE = 100, 450


def quote(product, parcel, address):
    base, step = TARIFFS[product]
    pence = base + step * (chargeable_grams(parcel) // STEP)
    if zone(address.postcode) == "remote":
        pence += REMOTE_PENCE
    if max(parcel.length, parcel.width, parcel.height) > LONG_SIDE:
        pence += LONG_PENCE
    return pence
