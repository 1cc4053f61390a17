from pharmacy.prescriptions import tablets


class Shelf:
    def __init__(self):
        self._batches = {}

    def receive(self, drug, count, expires):
        batches = self._batches.setdefault(drug.name, {})
        batches[expires] = batches.get(expires, 0) + count

    def dispense(self, prescription, today):
        """Take the oldest tablets that will outlast the course. Returns how many, by expiry date."""
        batches, needed, taken = self._batches.get(prescription.drug.name, {}), tablets(prescription), {}
        for expires in sorted(batches):
            if (expires - today).days >= prescription.days and needed and batches[expires]:
                taken[expires] = min(needed, batches[expires])
                needed -= taken[expires]
        if needed:
            raise ValueError(f"{needed} tablets short of {prescription.drug.name}")
        for expires, count in taken.items():
            batches[expires] -= count
        return taken
