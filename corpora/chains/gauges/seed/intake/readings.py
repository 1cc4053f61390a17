def parse_level(text):
    """A gauge's reading in metres."""
    number, _ = text.split()
    return float(number)
