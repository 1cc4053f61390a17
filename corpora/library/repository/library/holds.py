"""Reserving a book that is out."""


def next_in_line(title):
    raise NotImplementedError
