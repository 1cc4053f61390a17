"""Charges for late and lost books."""


def amount_owed(member):
    raise NotImplementedError
