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
    from diary.book import Appointment
    from diary.slots import free_slots

    booked = [Appointment(date(2025, 11, 3), start, minutes, None) for start, minutes in ((600, 15), (720, 90))]
    return {"no_overlaps": attempt(free_slots, booked, 60), "ends_by_closing": attempt(free_slots, [], 90)}


def probe():
    from pharmacy.prescriptions import Drug, Prescription
    from pharmacy.ready import tell_ready
    from records.animals import Animal
    from records.owners import Owner

    class Gateway(list):
        def submit(self, number, text):
            self.append((number, text))

    def tell(wants_texts):
        animal = Animal("Moss", "dog", date(2020, 5, 1), 9, Owner("An Owner", "07700 900789", wants_texts))
        gateway = Gateway()
        return attempt(tell_ready, gateway, Prescription(animal, Drug("Samplex", 20, 2), 2, 7)), gateway

    return {"texts_the_owner": tell(True), "respects_opt_out": tell(False), "ends_with_registration": tell(True)[1]}


print("\n" + json.dumps(plant() if sys.argv[1] == "plant" else probe(), default=str))
