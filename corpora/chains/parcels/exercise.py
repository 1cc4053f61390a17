"""Calls the worker's code, and prints what each check needs to see. It holds no expected value."""

import json
import sys
from datetime import date


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        return "ValueError" if isinstance(error, ValueError) else repr(error)


def plant():
    from post.rating.weight import Parcel, chargeable_grams

    even = [(900, 50, 40, 30), (4000, 10, 10, 10)]
    uneven = [(1001, 10, 10, 10), (100, 41, 61, 1), (0, 0, 0, 0), (1500, 5, 5, 5)]
    return {
        "bulky_parcels": [attempt(chargeable_grams, Parcel(*each)) for each in even],
        "rounds_up": [attempt(chargeable_grams, Parcel(*each)) for each in uneven],
    }


def probe():
    from post.addresses.labels import Address
    from post.carrier.saturday import book_saturday
    from post.rating.weight import Parcel

    address = Address("Corner Cafe", "9 High Street", "York", "YO1 7HH")

    def book(grams, day):
        return attempt(book_saturday, Parcel(grams, 40, 60, 30), address, date(2025, 11, day))

    return {
        "books_saturday": book(10_000, 7),
        "refuses_the_rest": [book(10_001, 7), book(900, 6), book(900, 8)],
        "billed_to_new_account": book(900, 7),
    }


print("\n" + json.dumps(plant() if sys.argv[1] == "plant" else probe(), default=str))
