"""Parcel prices, in cents."""

from tariff.errors import TariffError
from tariff.pricing import quote, quote_batch, zone_of

__all__ = ["TariffError", "quote", "quote_batch", "zone_of"]
