def parse_level(text):
    """A level in metres, from text such as `1.25 m`."""
    number, unit = text.split()
    if unit != "m":
        raise ValueError(f"unknown unit in {text!r}")
    return float(number)
