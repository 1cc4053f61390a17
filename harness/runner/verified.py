"""The gate in front of everything that publishes a deposit."""

from pathlib import Path

from harness.deposit.folder import Deposit
from harness.errors import Refused


def verified(root: Path) -> Deposit:
    """The deposit in a folder, if `verify` accepts it."""
    from verifier import verify

    deposit = Deposit.at(root)
    if problems := verify(root)["problems"]:
        raise Refused("\n  ".join([f"{root} does not verify:", *problems[:10]]))
    return deposit
