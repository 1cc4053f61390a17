import zlib


def damaged(bucket):
    """The paths whose data no longer matches its checksum."""
    return [path for path, each in sorted(bucket.objects.items()) if zlib.crc32(each.data) != each.checksum]


def bytes_by_folder(bucket):
    sizes = {}
    for path in bucket.paths():
        folder = path.partition("/")[0]
        sizes[folder] = sizes.get(folder, 0) + len(bucket.get(path))
    return sizes
