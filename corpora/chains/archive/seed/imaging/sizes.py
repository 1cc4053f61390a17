def fit(size, box):
    """The size at which a picture fits in a box, keeping its shape."""
    scale = min(box[0] / size[0], box[1] / size[1])
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def dots_per_inch(pixels, millimetres):
    return round(pixels * 25.4 / millimetres)
