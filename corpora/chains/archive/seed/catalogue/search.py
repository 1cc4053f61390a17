from catalogue.dates import year_range


def search(records, words="", year=None):
    """Records with all the words in their title or subjects. The most closely dated come first."""
    found = []
    for record in records:
        text = " ".join([record.title.lower(), *record.subjects]).split()
        years = year_range(record.date)
        if not all(word in text for word in words.lower().split()):
            continue
        if year is None or (years and years[0] <= year <= years[1]):
            found.append((years[1] - years[0] if years else 9999, record))
    return [record for _, record in sorted(found)]
