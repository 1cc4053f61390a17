"""Joining, and renewing a card."""


def issue_card(person):
    raise NotImplementedError
