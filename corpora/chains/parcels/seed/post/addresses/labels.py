from collections import namedtuple

from post.addresses.postcodes import tidy_postcode

Address = namedtuple("Address", "name street town postcode")
WIDTH = 30


def wrapped(text):
    lines = []
    for word in text.split():
        if lines and len(lines[-1]) + 1 + len(word) <= WIDTH:
            lines[-1] += " " + word
        else:
            lines.append(word[:WIDTH])
    return lines


def label(address):
    """The lines that the carrier prints."""
    lines = wrapped(address.name) + wrapped(address.street)
    return [*lines, address.town.upper()[:WIDTH], tidy_postcode(address.postcode)]
