"""The `verify` command."""

import argparse
import errno
import gc
import io
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TextIO

from verifier.admission import admit
from verifier.admission.text import render as render_admission
from verifier.checks import verify
from verifier.render import render


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 if verified or admitted, 1 if not, 2 for wrong use, refused input and output that was lost."""
    with redirect_stdout(io.StringIO()) as output:  # So that `--help` is written with the same care.
        status = _run(argv)
    try:
        _write(output.getvalue(), sys.stdout)
    except OSError as error:
        with suppress(OSError):
            _write(f"verify: the output could not be written in full: {error.strerror}\n", sys.stderr)
        if not isinstance(
            error, BrokenPipeError
        ):  # A reader such as `head` may stop early. The verdict stands.
            return 2
    return status


def _run(argv: Sequence[str] | None) -> int:
    parser = _parser()
    try:
        options = parser.parse_args(argv)
        admitting = options.admit is not None
        if admitting != (options.identity is not None):
            parser.error("--admit and --identity go together: a bundle cannot vouch for its own identity")
        if admitting and {options.expect, options.signers, options.tsa_roots} != {None}:
            parser.error("--expect, --signers and --tsa-roots apply to a deposit, not to --admit")
    except SystemExit as stop:
        return 2 if stop.code else 0
    if admitting:
        result = admit(options.admit, options.identity)
    else:
        with _rare_collections():
            result = verify(options.deposit, options.expect, options.signers, options.tsa_roots)
    show = render_admission if admitting else render
    print(json.dumps(result, indent=2) if options.json else show(result))
    if result["refused"]:
        return 2
    return 0 if result["ok"] else 1


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Parsed JSON has no cycles, so the garbage collector need seldom look for any."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _write(text: str, stream: TextIO | None) -> None:
    if stream is None:  # It was closed before Python started.
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    encoding = stream.encoding or "ascii"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), end="", file=stream, flush=True)
    except OSError:
        # Python would try again to write what is left as it exits, and print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="verify",
        description="Check a deposit, grade its event logs again and recompute its claims.",
        epilog="Exit status: 0 verified or admitted; 1 failed or unfinished; "
        "2 wrong use, refused input or lost output.",
    )
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("deposit", nargs="?", metavar="DIR|ZIP", help="nothing in it is run or unpacked")
    subject.add_argument("--admit", metavar="BUNDLE", help="judge a release bundle instead of a deposit")
    parser.add_argument("--identity", metavar="FILE", help="with --admit: the identity of what you deploy")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--expect", metavar="DIGEST", help="a published digest of the lock, plan or deposit")
    parser.add_argument("--signers", metavar="FILE", help="require signatures from this allowed-signers file")
    parser.add_argument("--tsa-roots", metavar="PEM", help="require a time stamp under these roots")
    return parser
