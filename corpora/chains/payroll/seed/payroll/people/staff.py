from collections import namedtuple

Employee = namedtuple("Employee", "number name account hourly_cents")


def read_staff(text):
    """From lines of `number;name;account;hourly cents`."""
    staff = {}
    for line in filter(None, text.splitlines()):
        number, name, account, rate = line.split(";")
        if int(number) in staff:
            raise ValueError(f"staff number {number} is used twice")
        staff[int(number)] = Employee(int(number), name, account, int(rate))
    return staff
