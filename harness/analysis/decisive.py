"""The interval that agrees with a claim's verdict. See "The decisive interval" in docs/format/statistics.md."""

from harness.analysis.comparison import Comparison, on_own_scale
from harness.canonical import Json
from harness.methods.distributions import z_of
from harness.protocol.claims import Claim


def decisive(claim: Claim, test: Comparison, alpha: float, rejected: bool) -> Json:
    """`alpha` is the share of the error that the test's family left it."""
    method, level = claim.applied, 1 - (2 * alpha if claim.kind.equivalence else alpha)
    if test.samples is None:
        return {"low": None, "high": None, "level": level}
    given = test.samples._replace(level=level)
    if method.inverted:
        low, high = method.inverted(given)
    else:
        found = method.test(given)
        low, high = found["low"], found["high"]
    if method.exact and not rejected:
        low, high = low and min(low, 0.0), high and max(high, 0.0)
    elif method.exact and test.p is not None:
        estimate = test.on_test_scale
        near = estimate * (1 - z_of(alpha) / z_of(test.p))
        if estimate > 0:
            low = low if low is not None and low > 0 else near
        else:
            high = high if high is not None and high < 0 else near
    if low == high == 0:
        low = high = None
    limits = on_own_scale(claim, {"low": low, "high": high})
    return {"low": limits["low"], "high": limits["high"], "level": level}


def shown(entry: Json, level: float) -> Json:
    """The interval that stands beside a claim's verdict. `level` is that of its unadjusted one."""
    return entry.get("decisive") or {"low": entry["low"], "high": entry["high"], "level": level}
