def route(bins):
    """The bins in the order that a picker reaches them, each once."""
    return sorted(set(bins), key=_place)


def _place(bin):
    aisle, bay = map(int, bin.split("-"))
    return aisle, bay