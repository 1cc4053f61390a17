from post.carrier.bookings import booking


def book_standard(parcel, address, day):
    return booking("STD", parcel, address, day)
