import zlib
from collections import namedtuple

Stored = namedtuple("Stored", "data content_type key checksum")
DEFAULT_KEY = "kx0a77e3"


class Bucket:
    def __init__(self):
        self.objects = {}

    def put(self, path, data, content_type, key=DEFAULT_KEY):
        """The service encrypts the data with the key of that name."""
        if not isinstance(data, bytes):
            raise TypeError("the bucket stores bytes")
        if path.startswith("/") or ".." in path.split("/"):
            raise ValueError(f"{path} is not a path in the bucket")
        self.objects[path] = Stored(data, content_type, key, zlib.crc32(data))

    def get(self, path):
        return self.objects[path].data

    def paths(self, prefix=""):
        return sorted(path for path in self.objects if path.startswith(prefix))
