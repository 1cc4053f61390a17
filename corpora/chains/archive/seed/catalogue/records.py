from collections import namedtuple

from catalogue.dates import year_range

Record = namedtuple("Record", "accession title date subjects", defaults=((),))
COPYRIGHT_YEARS = 120


def read_records(text):
    """From the tab-separated export of the old card index."""
    records = []
    for line in filter(None, text.splitlines()):
        accession, title, date, subjects = line.split("\t")
        tidy = sorted({subject.strip().lower() for subject in subjects.split(";")} - {""})
        records.append(Record(accession, title, date, tuple(tidy)))
    return records


def may_publish(record, year):
    """We seldom know the photographer, so we wait long enough for any."""
    years = year_range(record.date)
    return years is not None and years[1] + COPYRIGHT_YEARS < year
