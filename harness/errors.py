"""The two ways a command fails. Each message names the cause and what to do next."""


class HarnessError(Exception):
    """An expected failure, shown to the user without a traceback."""

    exit_code = 1


class Refused(HarnessError):
    """The request was understood, but doing it would be unsound, or it could not be finished."""


class BadInput(HarnessError, ValueError):
    """Wrong use, or input that cannot be read."""

    exit_code = 2
