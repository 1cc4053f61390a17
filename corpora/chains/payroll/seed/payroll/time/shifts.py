"""One stretch of work. See the pay rules in the README."""

from collections import namedtuple

DAY = 24 * 60
NIGHT_STARTS, NIGHT_ENDS = 22 * 60, 6 * 60

Shift = namedtuple("Shift", "start end break_start break_minutes", defaults=(0, 0))


def length(shift):
    return (shift.end - shift.start) % DAY


def paid_minutes(shift):
    return length(shift) - shift.break_minutes


def night_minutes(shift):
    """How many minutes of a shift earn the night premium."""
    end = min(shift.start + length(shift), DAY)
    return max(0, end - max(shift.start, NIGHT_STARTS))
