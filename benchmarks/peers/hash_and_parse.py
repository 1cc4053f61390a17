"""The floor for `verify`: hash every file of a deposit, and parse its JSON. Argument: DIR."""

import hashlib
import json
import sys
from pathlib import Path

for path in Path(sys.argv[1]).rglob("*"):
    if path.is_file():
        data = path.read_bytes()
        hashlib.sha256(data).hexdigest()
        for text in {".json": [data], ".jsonl": data.splitlines()}.get(path.suffix, ()):
            json.loads(text)
