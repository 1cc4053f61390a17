"""What counts as a number, and how one is written for people."""

from typing import Any

LARGEST = 1e100
"""Nothing larger counts as a number, so that no sum of squares can overflow."""
UNDEFINED = "–"


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= LARGEST


def number(value: float | None) -> str:
    """Two decimals; none from 1,000; and two significant digits below 0.01."""
    if value is None:
        return UNDEFINED
    size = abs(value)
    text = f"{size:,.0f}" if size >= 999.995 else f"{size:.2g}" if 1e-12 < size < 0.01 else f"{size:.2f}"
    return f"−{text}" if value < -1e-12 else text


def cell_value(value: float | None) -> str:
    """As `number`, but a whole number has no decimals."""
    return number(value).removesuffix(".00") if value is not None and value % 1 == 0 else number(value)


def p_value(value: float | None) -> str:
    """Two significant digits, and a third where that decides which side of 0.05 it is seen on; or `<0.0001`."""
    if value is None:
        return UNDEFINED
    if value < 0.0001:
        return "<0.0001"
    return f"{value:#.{3 if 0.0495 <= value < 0.0505 else 2}g}"


def interval(low: float | None, high: float | None) -> str:
    return UNDEFINED if low is None or high is None else f"{number(low)} to {number(high)}"
