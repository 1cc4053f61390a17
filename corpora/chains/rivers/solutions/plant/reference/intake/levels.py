PER_METRE = {"m": 1, "cm": 100, "mm": 1000}


def parse_level(text):
    """A level in metres, from text such as `1.25 m`, `1,25 m` or `455mm`."""
    text = text.strip()
    number = text.rstrip("cm")
    if (unit := text[len(number) :]) not in PER_METRE:
        raise ValueError(f"unknown unit in {text!r}")
    return float(number.replace(",", ".")) / PER_METRE[unit]
