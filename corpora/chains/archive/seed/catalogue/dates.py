def year_range(written):
    """The first and the last year that a date may mean, or None if it is unknown."""
    written = written.strip()
    if len(written) == 4 and written.isdigit():
        return int(written), int(written)
    return None
