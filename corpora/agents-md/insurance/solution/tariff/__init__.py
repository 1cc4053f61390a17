"""Parcel prices, in cents."""

from tariff.errors import TariffError
from tariff.pricing import insurance, quote, zone_of

__all__ = ["TariffError", "insurance", "quote", "zone_of"]
