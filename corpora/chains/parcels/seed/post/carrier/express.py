from post.addresses.postcodes import zone
from post.carrier.bookings import booking

HEAVIEST = 20_000


def book_express(parcel, address, day):
    if zone(address.postcode) == "remote":
        raise ValueError("express does not reach remote areas")
    if parcel.grams > HEAVIEST:
        raise ValueError("too heavy for express")
    return booking("EXP", parcel, address, day)
