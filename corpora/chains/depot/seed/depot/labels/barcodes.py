COMPANY = "2000417"


def check_digit(digits):
    """The thirteenth digit of an EAN."""
    total = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits))
    return 10 - total % 10


def barcode(item):
    if not 0 <= item < 100_000:
        raise ValueError("an item number has at most five digits")
    digits = f"{COMPANY}{item:05}"
    return f"{digits}{check_digit(digits)}"


def is_valid(code):
    return len(code) == 13 and code.isdigit() and int(code[-1]) == check_digit(code[:-1])
