import unittest

from catalogue.records import Record
from imaging.scans import save_scan
from imaging.sizes import fit
from storage.bucket import Bucket
from storage.fixity import bytes_by_folder, damaged

MILL, TIFF = Record("A1", "The mill", "1899"), b"II*\x00data"


class Scans(unittest.TestCase):
    def setUp(self):
        self.bucket = Bucket()
        self.path = save_scan(self.bucket, MILL, TIFF)

    def test_scans_are_numbered_and_not_repeated(self):
        self.assertEqual(save_scan(self.bucket, MILL, TIFF), "scans/A1/01.tif")
        self.assertEqual(save_scan(self.bucket, MILL, b"\xff\xd8\xffmore"), "scans/A1/02.jpg")
        self.assertEqual(bytes_by_folder(self.bucket), {"scans": 15})

    def test_only_pictures(self):
        with self.assertRaises(ValueError):
            save_scan(self.bucket, MILL, b"%PDF")

    def test_damage_is_found(self):
        self.bucket.objects[self.path] = self.bucket.objects[self.path]._replace(data=b"rot")
        self.assertEqual(damaged(self.bucket), [self.path])

    def test_a_picture_keeps_its_shape(self):
        self.assertEqual(fit((4000, 3000), (800, 800)), (800, 600))
