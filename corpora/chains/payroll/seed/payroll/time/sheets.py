"""Timesheets as the shops send them: `1042 21:00-05:00 01:00+30`, where the last part is a break."""

from payroll.time.shifts import DAY, Shift, length


def clock(text):
    hours, minutes = map(int, text.split(":"))
    if not (0 <= hours < 24 and 0 <= minutes < 60):
        raise ValueError(f"{text} is no time of day")
    return hours * 60 + minutes


def parse_line(line):
    number, span, *rest = line.split()
    shift = Shift(*map(clock, span.split("-")))
    if rest:
        start, minutes = rest[0].split("+")
        shift = shift._replace(break_start=clock(start), break_minutes=int(minutes))
        if (shift.break_start - shift.start) % DAY + shift.break_minutes > length(shift):
            raise ValueError("the break is outside the shift")
    return int(number), shift


def read_sheet(text):
    """Each person's shifts, by staff number."""
    shifts = {}
    for place, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        try:
            number, shift = parse_line(line)
        except ValueError as error:
            raise ValueError(f"line {place}: {error}") from None
        shifts.setdefault(number, []).append(shift)
    return shifts
