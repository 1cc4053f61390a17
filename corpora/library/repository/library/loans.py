"""Lending and renewing books."""


def due_date(loan):
    raise NotImplementedError
