from collections import namedtuple

Parcel = namedtuple("Parcel", "grams length width height")
STEP = 500


def chargeable_grams(parcel):
    return parcel.grams // STEP * STEP
