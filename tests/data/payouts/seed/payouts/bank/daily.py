from payouts.bank.amounts import format_cents


def daily_file(day, payments):
    """The name and the text of a day's file, from (account, cents) pairs."""
    rows = [f"PAY;{account};{format_cents(cents)}\n" for account, cents in payments]
    return f"daily-{day:%Y%m%d}.csv", "".join(rows)
