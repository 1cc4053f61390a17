import re


def slug(name):
    """A product's name as part of an address."""
    return "-".join(re.findall(r"\w+", name.lower()))
