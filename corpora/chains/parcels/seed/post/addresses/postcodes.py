import re

_FORM = re.compile(r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}")
REMOTE = {"HS", "IV", "KW", "ZE"}


def tidy_postcode(text):
    code = " ".join(text.upper().split())
    if not _FORM.fullmatch(code):
        raise ValueError(f"{text!r} is not a postcode")
    return code


def zone(postcode):
    area = re.match(r"[A-Z]+", tidy_postcode(postcode))[0]
    return "remote" if area in REMOTE else "mainland"
