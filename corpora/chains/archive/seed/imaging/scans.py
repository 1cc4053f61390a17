SIGNATURES = {
    b"II*\x00": ("tif", "image/tiff"),
    b"MM\x00*": ("tif", "image/tiff"),
    b"\xff\xd8\xff": ("jpg", "image/jpeg"),
}


def kind_of(data):
    for signature, kind in SIGNATURES.items():
        if data.startswith(signature):
            return kind
    raise ValueError("a scan must be a TIFF or a JPEG")


def save_scan(bucket, record, data):
    """A new scan never replaces an earlier one. The same scan again is stored only once."""
    extension, content_type = kind_of(data)
    earlier = bucket.paths(f"scans/{record.accession}/")
    for path in earlier:
        if bucket.get(path) == data:
            return path
    path = f"scans/{record.accession}/{len(earlier) + 1:02}.{extension}"
    bucket.put(path, data, content_type)
    return path
