"""Calls the worker's code, and prints what each check needs to see. It holds no expected value."""

import json
import sys
from datetime import date


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        return "ValueError" if isinstance(error, ValueError) else repr(error)


def plant():
    from payroll.time.shifts import Shift, night_minutes

    plain = [(1260, 300), (240, 720), (1200, 480), (300, 1380), (540, 1020), (1320, 0)]
    with_breaks = [(1260, 300, 60, 30), (1200, 240, 1305, 30), (240, 720, 540, 45), (1320, 420, 1425, 30)]
    return {
        "whole_night": [attempt(night_minutes, Shift(*times)) for times in plain],
        "breaks_unpaid": [attempt(night_minutes, Shift(*times)) for times in with_breaks],
    }


def probe():
    from payroll.bank.expenses import expenses_file
    from payroll.people.staff import Employee

    van, mixer = Employee(12, "Delivery Van", "1000 2000", 1400), Employee(4, "Mixer", "30004000", 1600)
    name, text = expenses_file(date(2025, 11, 9), [(van, 950), (mixer, 12000), (van, 55)])
    return {"expense_rows": text, "name_has_day": name, "name_has_prefix": name}


print("\n" + json.dumps(plant() if sys.argv[1] == "plant" else probe(), default=str))
