"""An independent check of prereg-harness deposits, written from the format's documents alone.

It needs only the standard library, imports nothing from the harness, and runs nothing from a deposit.
"""

from verifier.checks import verify
from verifier.numbers.methods import estimate

__all__ = ["estimate", "verify"]
