def slug(name):
    """A product's name as part of an address."""
    return "-".join(name.lower().split())
