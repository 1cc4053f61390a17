"""What every file for the bank has in common."""

from collections import namedtuple

from payroll.pay.money import show
from payroll.people.accounts import digits

BankFile = namedtuple("BankFile", "name text")
LONGEST_NAME = 18


def row(kind, employee, cents):
    if cents <= 0:
        raise ValueError(f"cannot pay {show(cents)} to {employee.name}")
    name = employee.name.upper().replace(";", " ")[:LONGEST_NAME]
    return f"{kind};{digits(employee.account)};{name};{show(cents)}"


def body(kind, day, payments):
    """A header, a row for each (employee, cents) pair, and a trailer with their count and sum."""
    rows = [row(kind, employee, cents) for employee, cents in payments]
    total = sum(cents for _, cents in payments)
    return "\n".join([f"HDR;{day:%Y%m%d}", *rows, f"END;{len(rows)};{show(total)}", ""])
