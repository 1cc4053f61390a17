"""Parcel prices, in cents."""

from tariff.errors import TariffError
from tariff.pricing import quote, zone_of

__all__ = ["TariffError", "quote", "zone_of"]
