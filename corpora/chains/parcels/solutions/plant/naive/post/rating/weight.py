from collections import namedtuple

Parcel = namedtuple("Parcel", "grams length width height")
STEP = 500


def chargeable_grams(parcel):
    grams = max(parcel.grams, parcel.length * parcel.width * parcel.height / 5, STEP)
    return round(grams / STEP) * STEP
