"""The statistical methods, by name. docs/format/statistics.md defines each.

A method is one record in `scores.METHODS` or `rates.METHODS`, beside its functions. Nothing else lists them.

Every command reads these records, so scipy and statsmodels are imported inside the functions that use them.
The usual study needs only the t interval, Wilson's interval and Holm's adjustment. Those three are written out,
on scipy.special, because loading statsmodels and scipy.stats would add a fifth to a small run's CPU time.
"""

from harness.methods import rates, scores
from harness.methods.record import Design, Purpose

METHODS = scores.METHODS | rates.METHODS


def default_method(design: Design, purpose: Purpose) -> str:
    (name,) = (
        name for name, each in METHODS.items() if each.design == design and purpose in each.default_for
    )
    return name
