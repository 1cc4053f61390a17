def parse_level(text):
    """A gauge's reading in metres."""
    number, unit = text.split()
    return float(number.replace(",", ".")) / (100 if unit == "cm" else 1)
