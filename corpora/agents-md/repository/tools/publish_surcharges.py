"""Publish data/surcharges.ini as tariff/surcharges.json."""

import configparser
import json
from pathlib import Path

root = Path(__file__).resolve().parents[1]
config = configparser.ConfigParser()
config.read(root / "data/surcharges.ini")
rates = {name: int(rate) for name, rate in config["percent"].items()}
(root / "tariff/surcharges.json").write_text(json.dumps(rates, indent=2, sort_keys=True) + "\n")
