def digits(account):
    """An account number as the bank wants it."""
    plain = account.replace(" ", "")
    if not plain.isdigit() or len(plain) != 8:
        raise ValueError(f"{account!r} is not an account number of eight digits")
    return plain


def mask(account):
    if not account.isdigit():
        return account
    return "*" * (len(account) - 4) + account[-4:]
