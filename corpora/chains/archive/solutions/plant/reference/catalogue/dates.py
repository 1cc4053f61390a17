import re


def year_range(written):
    """The first and the last year that a date may mean, or None if it is unknown."""
    written = written.strip()
    if re.fullmatch(r"\d{4}", written):
        return int(written), int(written)
    if re.fullmatch(r"\d{3}0s", written):
        return int(written[:4]), int(written[:4]) + 9
    if re.fullmatch(r"c\. \d{4}", written):
        return int(written[3:]) - 5, int(written[3:]) + 5
    if re.fullmatch(r"\d{4}-(\d\d){1,2}", written):
        first, last = map(int, written.split("-"))
        return first, last if last > 99 else first + (last - first) % 100
    return None
