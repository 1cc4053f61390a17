"""Importing records from the union catalogue."""


def import_batch(records):
    raise NotImplementedError
