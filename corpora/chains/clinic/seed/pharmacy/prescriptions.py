from collections import namedtuple

Drug = namedtuple("Drug", "name tablet_mg mg_per_kg not_for", defaults=((),))
Prescription = namedtuple("Prescription", "animal drug halves_a_day days")


def prescribe(animal, drug, days):
    """Tablets are scored, so a dose is a whole number of halves, and at least one."""
    if animal.species in drug.not_for:
        raise ValueError(f"{drug.name} is not for a {animal.species}")
    halves = round(2 * animal.kilograms * drug.mg_per_kg / drug.tablet_mg)
    return Prescription(animal, drug, max(1, halves), days)


def tablets(prescription):
    return (prescription.halves_a_day * prescription.days + 1) // 2
