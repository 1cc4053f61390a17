"""A file's bytes as JSON values."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.errors import BadInput
from harness.inputs.json_tables import unique
from harness.text import decode

_SPACE = re.compile(r"[\s\ufeff]*")


def documents(path: Path, data: bytes, encoding: str | None = None) -> Iterator[tuple[int, Any]]:
    """Each outermost value with its line: one for a JSON file, and one a line for JSON Lines."""
    try:
        text = decode(data, encoding)
    except (UnicodeError, LookupError):
        raise BadInput(f"{path} is not {encoding or 'Unicode'} text; save it as UTF-8") from None
    decoder = json.JSONDecoder(object_pairs_hook=unique)
    start, end, line = 0, 0, 1
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise BadInput(f"{path}:{error.lineno}: this is not JSON ({error.msg}); mend it") from None
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise BadInput(f"{path}:{line}: this is not usable JSON ({cause}); mend it") from None
        yield line, value
