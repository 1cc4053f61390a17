def route(bins):
    """The bins in the order that a picker reaches them, each once."""
    return sorted(set(bins))
