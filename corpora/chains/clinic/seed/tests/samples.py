from datetime import date

from records.animals import Animal
from records.owners import Owner

MONDAY = date(2025, 3, 3)
CAT = Animal("Pickle", "cat", date(2012, 1, 5), 4, Owner("First Owner", "07700 900123"))
DOG = Animal("Biscuit", "dog", date(2021, 2, 1), 22, Owner("Second Owner", "07700 900456", False))


class Gateway(list):
    def submit(self, number, text):
        self.append((number, text))
