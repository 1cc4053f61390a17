import unittest

from catalogue.records import may_publish, read_records
from catalogue.search import search
from volunteers.rota import Rota

MILL, FAIR = read_records("A1\tThe mill\t1899\tRiver; industry;\nA2\tRiver fair\tundated\t\n")


class Catalogue(unittest.TestCase):
    def test_subjects_are_tidied(self):
        self.assertEqual((MILL.subjects, FAIR.subjects), (("industry", "river"), ()))

    def test_dated_records_come_first(self):
        self.assertEqual(search([FAIR, MILL], "river"), [MILL, FAIR])
        self.assertEqual(search([FAIR, MILL], year=1899), [MILL])

    def test_an_unknown_date_is_never_published(self):
        self.assertEqual([may_publish(each, 2025) for each in (MILL, FAIR)], [True, False])

    def test_work_left_behind_is_handed_out_first(self):
        rota = Rota([MILL, FAIR])
        rota.take("first")
        rota.leave("first")
        self.assertEqual([rota.take("second") for _ in range(3)], [MILL, FAIR, None])
