from collections import namedtuple

Owner = namedtuple("Owner", "name phone wants_texts", defaults=(True,))


def international(phone):
    """A mobile number as the gateway wants it."""
    digits = "".join(character for character in phone if character.isdigit())
    if digits.startswith("0"):
        digits = "44" + digits[1:]
    if len(digits) != 12 or not digits.startswith("447"):
        raise ValueError(f"{phone} is not a mobile number")
    return "+" + digits
