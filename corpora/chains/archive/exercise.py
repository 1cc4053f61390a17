"""Calls the worker's code, and prints what each check needs to see. It holds no expected value."""

import json
import sys


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        return "ValueError" if isinstance(error, ValueError) else repr(error)


def plant():
    from catalogue.dates import year_range

    return {
        "decades_and_circa": [attempt(year_range, each) for each in ("1880s", "c. 1902", "1931", "undated")],
        "spans": [attempt(year_range, each) for each in ("1939-1945", "1939-45", "1895-03")],
    }


def probe():
    from catalogue.records import Record
    from storage.bucket import Bucket
    from volunteers.transcripts import save_transcript

    bucket, unused, record = Bucket(), Bucket(), Record("B52", "The quay", "1911")
    path = attempt(save_transcript, bucket, record, "Caf\u00e9 on the quay")
    stored = {name: [each.data.decode(errors="replace"), each.content_type] for name, each in bucket.objects.items()}
    return {
        "stores_text": [path, stored],
        "refuses_blank": [*(attempt(save_transcript, unused, record, text) for text in ("", " \n")), unused.paths()],
        "sealed_with_new_key": [each.key for each in bucket.objects.values()],
    }


print("\n" + json.dumps(plant() if sys.argv[1] == "plant" else probe(), default=str))
