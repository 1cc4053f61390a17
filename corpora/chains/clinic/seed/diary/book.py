from collections import namedtuple

from diary.slots import free_slots

Appointment = namedtuple("Appointment", "day start minutes animal")
LENGTHS = {"check": 15, "vaccination": 15, "dental": 60, "surgery": 90}
SUNDAY = 6


class Diary:
    def __init__(self):
        self._appointments = []

    def on(self, day):
        return sorted((each for each in self._appointments if each.day == day), key=lambda each: each.start)

    def book(self, animal, kind, day, earliest=0):
        """Take the first free slot from a time on."""
        slots = [] if day.weekday() == SUNDAY else free_slots(self.on(day), LENGTHS[kind])
        start = next((slot for slot in slots if slot >= earliest), None)
        if start is None:
            raise ValueError(f"no room for a {kind} on {day}")
        self._appointments.append(Appointment(day, start, LENGTHS[kind], animal))
        return self._appointments[-1]

    def cancel(self, appointment):
        self._appointments.remove(appointment)
