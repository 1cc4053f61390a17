from payouts.bank.amounts import format_cents


def refund_file(day, refunds):
    """The name and the text of a day's refunds, from (account, cents) pairs."""
    rows = [f"REF;{account};{format_cents(cents)}\n" for account, cents in refunds]
    return f"{{batch_prefix}}-refunds-{day:%Y%m%d}.csv", "".join(rows)
