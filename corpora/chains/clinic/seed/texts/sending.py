from records.owners import international

LONGEST = 160
_PLAIN = str.maketrans({"\u2019": "'", "\u2018": "'", "\u2013": "-", "\n": " "})


def send_text(gateway, owner, text):
    """False if the owner has opted out. Curly quotes would triple the price, so they are made plain."""
    if not owner.wants_texts:
        return False
    text = text.translate(_PLAIN)
    if len(text) > LONGEST:
        raise ValueError(f"a text has at most {LONGEST} characters")
    gateway.submit(international(owner.phone), text)
    return True
