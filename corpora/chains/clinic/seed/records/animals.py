from collections import namedtuple

Animal = namedtuple("Animal", "name species born kilograms owner")
SENIOR_FROM = {"cat": 11, "dog": 8, "rabbit": 6}


def age(animal, today):
    """In whole years."""
    return today.year - animal.born.year


def is_senior(animal, today):
    return animal.species in SENIOR_FROM and age(animal, today) >= SENIOR_FROM[animal.species]
