from post.carrier.bookings import booking

FRIDAY, HEAVIEST = 4, 10_000


def book_saturday(parcel, address, day):
    if day.weekday() != FRIDAY:
        raise ValueError("Saturday parcels are collected on Fridays")
    if parcel.grams > HEAVIEST:
        raise ValueError("too heavy for Saturday delivery")
    # A service added since the renewal is billed to this account, or we pay list price.
    return booking("SAT", parcel, address, day, account="{{account}}")
