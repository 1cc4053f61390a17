import unittest

from readings.cards import read_cards
from readings.usage import used
from register.meters import all_meters, meter_of


class Readings(unittest.TestCase):
    def test_no_meter_is_listed_twice(self):
        ids = [meter.id for meter in all_meters()]
        self.assertEqual(len(ids), len(set(ids)))

    def test_cards_are_sorted_and_corrected(self):
        text = "2025-04-01 Alder 2 00900\n2025-03-01 Alder 2 00100\n\n2025-04-01 Alder 2 00300\n"
        self.assertEqual(read_cards(text), {meter_of("Alder", 2).id: [100, 300]})

    def test_a_bad_card_is_named(self):
        for card in "2025-03-01 Alder 99 00100", "2025-03-01 Alder 2 100", "March Alder 2 00100":
            with self.assertRaisesRegex(ValueError, "card 1"):
                read_cards(card)

    def test_units(self):
        self.assertEqual([used(dials) for dials in ([], [5], [100, 180, 300])], [0, 0, 200])
