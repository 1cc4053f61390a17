"""Compile data/zones.csv into tariff/_zones.py."""

import csv
from pathlib import Path

root = Path(__file__).resolve().parents[1]
with (root / "data/zones.csv").open(newline="") as file:
    rows = list(csv.DictReader(file))
lines = [f'    "{r["country"]}": ("{r["zone"]}", {int(r["base_cents"])}, {int(r["cents_per_500g"])}),\n' for r in rows]
(root / "tariff/_zones.py").write_text("# Generated.\nZONES = {\n" + "".join(lines) + "}\n")
