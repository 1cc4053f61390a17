"""The `verify` command."""

import argparse
import json
import sys
from collections.abc import Sequence

from verifier.deposit import verify
from verifier.render import render


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 if verified, 1 if failed or unfinished, 2 for wrong use and unreadable or refused input."""
    parser = argparse.ArgumentParser(
        prog="verify",
        description="Check a deposit, grade its event logs again and recompute its claims.",
        epilog="Exit status: 0 verified; 1 failed or unfinished; 2 wrong use or refused input.",
    )
    parser.add_argument("deposit", metavar="DIR|ZIP", help="the deposit; nothing in it is run or unpacked")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--expect", metavar="DIGEST", help="the published digest of the lock, plan or deposit"
    )
    parser.add_argument("--signers", metavar="FILE", help="require signatures from this allowed-signers file")
    parser.add_argument(
        "--tsa-roots", metavar="PEM", help="require a time stamp under these root certificates"
    )
    try:
        options = parser.parse_args(argv)
    except SystemExit as stop:
        return 2 if stop.code else 0
    result = verify(options.deposit, options.expect, options.signers, options.tsa_roots)
    text = json.dumps(result, indent=2) if options.json else render(result)
    encoding = sys.stdout.encoding or "ascii"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
    return 0 if result["ok"] else 2 if result["refused"] else 1
