def refund_file(day, refunds):
    """The name and the text of a day's refunds, from (account, cents) pairs.

    Rows are like the daily file's, with REF in place of PAY. The name ends with refunds-YYYYMMDD.csv.
    """
    raise NotImplementedError
