"""Who made a study, and on what terms it is published."""

import re
from typing import Annotated

from pydantic import AfterValidator

from harness.protocol.base import Spec, added


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("fill it in")
    return text


def _orcid(text: str) -> str:
    """Its last character is a check digit, by ISO 7064 MOD 11-2."""
    orcid = re.sub(r"^(https?://)?orcid\.org/", "", text.strip()).upper()
    if not re.fullmatch(r"([0-9]{4}-){3}[0-9]{3}[0-9X]", orcid):
        raise ValueError("write an ORCID iD, such as 0000-0002-1825-0097")
    total = 0
    for digit in orcid[:-1].replace("-", ""):
        total = (total + int(digit)) * 2
    if "0123456789X"[(12 - total % 11) % 11] != orcid[-1]:
        raise ValueError("its check digit does not fit, so it has a slip; copy it from orcid.org")
    return orcid


def _licence(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.+-]*", text):
        raise ValueError("write its SPDX id, such as CC-BY-4.0 or MIT")
    return text


Licence = Annotated[str, AfterValidator(_licence)]


class Author(Spec):
    name: Annotated[str, AfterValidator(_not_blank)]
    """Zenodo expects `Family, Given`."""
    affiliation: str | None = added(None)
    orcid: Annotated[str, AfterValidator(_orcid)] | None = added(None)
