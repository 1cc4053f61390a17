"""Checks 1 and 15, the BagIt layer. Every read of a file holds it to its manifest, so no check can forget to."""

import io
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from verifier.faults import Findings, Problem, Refused, a_few, quote
from verifier.integrity.transit import GIT_ATTRIBUTES, clutter_folder, is_clutter_file, with_former_line_ends
from verifier.integrity.trees import FileTree, escapes
from verifier.values import Object, parse_object, sha256

MANIFEST = "manifest-sha256.txt"
TAG_MANIFEST = "tagmanifest-sha256.txt"
DEPOSIT_SIGNATURE = "signatures/deposit.sig"
DEPOSIT_STAMP = "signatures/deposit.tsr"
REPORT = "report.html"
DECLARATION = b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n"

_MANIFEST_LINE = re.compile(r"([0-9a-f]{64})  ([A-Za-z0-9._/-]+)\n")
_ONLY_HASHED = ("data/verify.pyz", "data/protocol/source.yaml")  # The verifier in a deposit is never run.
_MISSING = "is missing, though {} lists it"
_LINE_ENDS = (
    "the line ends were changed between LF and CRLF, as git does with `core.autocrlf`; "
    "clone again with `git clone -c core.autocrlf=false`, or get the deposit as a zip"
)
_OXUM = re.compile(rb"^Payload-Oxum: *(\S*)", re.MULTILINE)

T = TypeVar("T")
Parser = Callable[[bytes], Object]


class Bag:
    """A deposit's files. Checks take what they need, and `check_leftovers` accounts for the rest."""

    def __init__(self, tree: FileTree, findings: Findings) -> None:
        self.tree = tree
        self.findings = findings
        self.digests: dict[str, str] = {}  # Of each file that has been read.
        self.digest: str | None = None  # The deposit digest.
        self.tag_manifest = b""
        self._listed: dict[str, dict[str, str]] = {}  # By manifest, then by path.
        self._already_read: set[str] = set()
        self._converted: set[str] = set()  # The files whose line ends alone have changed.
        self._oxum: list[bytes] | None = None

    def __contains__(self, path: str) -> bool:
        return path in self.tree.sizes

    def check_manifests(self) -> None:
        """Check 1. Read the two manifests and BagIt's own tags."""
        with self.findings.guard(TAG_MANIFEST):
            self.tag_manifest = self.read(TAG_MANIFEST)
            self._listed[TAG_MANIFEST] = self.manifest(TAG_MANIFEST, self.tag_manifest)
        with self.findings.guard(MANIFEST):
            self._listed[MANIFEST] = self.manifest(MANIFEST, self.read(MANIFEST))
            self.digest = self.digests[MANIFEST]
        self._ignore_clutter()
        with self.findings.guard("bagit.txt"):
            if self.read("bagit.txt") != DECLARATION:
                raise Problem("does not declare BagIt 1.0 in UTF-8")
        with self.findings.guard("bag-info.txt"):
            self._oxum = _OXUM.findall(self.read("bag-info.txt"))

    def _ignore_clutter(self) -> None:
        unlisted = [
            path for path in self.tree.sizes if is_clutter_file(path) and not self._listed_digest(path)
        ]
        for path in unlisted:
            del self.tree.sizes[path]
        if ignored := sorted({*unlisted, *self.tree.passed_over}):
            self.findings.note(
                f"ignored, as left by a desktop or git and no part of the deposit: {a_few(ignored)}"
            )

    def read(self, path: str) -> bytes:
        """A file's bytes, even if they differ from the manifest: what they say may show what was changed.

        Changed line ends are changed back, so that they make one problem and not one for each rule about the file.
        """
        self._already_read.add(path)
        listed = self._listed_digest(path)
        if path not in self:
            raise Problem(_MISSING.format(_manifest_of(path)) if listed else "is missing")
        data = self.tree.read(path)
        found = sha256(data)
        may_differ = listed != found if listed else path in (TAG_MANIFEST, DEPOSIT_SIGNATURE)
        if may_differ and (former := with_former_line_ends(data, listed)):
            self._converted.add(path)
            data, found = former, sha256(former)
        self.digests[path] = found
        if listed and listed != found:
            self.findings.problem(path, f"has changed: its digest is not the one in {_manifest_of(path)}")
        return data

    def decode(self, path: str, decoder: Callable[[bytes], T], data: bytes, line: int = 0) -> T:
        """Decode part of a file. Hostile content is refused."""
        try:
            return decoder(data)
        except (Problem, Refused) as error:
            raise self._undecoded(path, line, error) from None

    def _undecoded(self, path: str, line: int, error: Problem | Refused) -> Refused | Problem:
        problem = f"line {line}: {error}" if line else str(error)
        return self.refusal(path, problem) if isinstance(error, Refused) else Problem(problem)

    def refusal(self, path: str, problem: str) -> Refused | Problem:
        """What to raise for something in a file that a reader must refuse. In a changed file it is only damage."""
        return Refused(f"{path}: {problem}") if self._intact(path) else Problem(problem)

    def object(self, path: str, parser: Parser = parse_object) -> Object:
        return self.decode(path, parser, self.read(path))

    def lines(self, path: str, parser: Parser = parse_object) -> Iterator[tuple[int, bytes, Object]]:
        """The number, bytes and object of each line of a `.jsonl` file."""
        data = self.read(path)
        if data and not data.endswith(b"\n"):
            self.findings.problem(path, "its last line is not ended by LF")
        for number, ended in enumerate(io.BytesIO(data), 1):
            line = ended.removesuffix(b"\n")
            try:
                value = parser(line)
            except (Problem, Refused) as error:
                raise self._undecoded(path, number, error) from None
            yield number, line, value

    def chain(self, path: str, previous: str, parser: Parser = parse_object) -> Iterator[tuple[str, Object]]:
        """The place and entry of each line of a chain that starts from the digest `previous`.

        A line that cannot be read is a problem, and ends the chain.
        """
        with self.findings.guard(path):
            for number, line, entry in self.lines(path, parser):
                place = f"{path}: line {number}"
                if entry.get("previous") != previous:
                    source = "the digest of the line before" if number > 1 else "the lock digest"
                    self.findings.problem(place, f"the chain is broken: `previous` is not {source}")
                previous = sha256(line)
                yield place, entry

    def manifest(self, path: str, data: bytes) -> dict[str, str]:
        """Parse a manifest into paths and digests. Only the one exact spelling of it is accepted."""
        listed: dict[str, str] = {}
        last = ""
        for number, line in enumerate(io.BytesIO(data), 1):
            if not (match := _MANIFEST_LINE.fullmatch(line.decode("latin-1"))):
                self.findings.problem(path, f"line {number} is not a digest, two spaces, a plain path and LF")
                continue
            found, name = match.groups()
            if escapes(name) or name in listed:
                problem = f"line {number}: the path {quote(name)} is repeated or leaves the bag"
                if self._intact(path):
                    raise Refused(f"{path}: {problem}")
                self.findings.problem(path, problem)
                continue
            if name < last:
                self.findings.problem(path, f"line {number} is out of order")
            listed[name], last = found, name
        return listed

    def check_leftovers(self, *, complete: bool) -> None:
        """Check 15. Name missing and extra files. If the checks were `complete`, one that none read is extra too."""
        illustrations = [path for path in self.tree.sizes if path == REPORT or path.startswith("figures/")]
        optional = [GIT_ATTRIBUTES] if GIT_ATTRIBUTES in self else []
        for path in (*_ONLY_HASHED, *optional, *sorted(illustrations)):
            with self.findings.guard(path):
                self.read(path)
        if illustrations:
            self.findings.unchecked.append(
                "report.html and figures/: figures, prose and transcripts; only bound numbers are compared"
            )
        for manifest, listed in self._listed.items():
            for path in listed:
                if _manifest_of(path) != manifest or clutter_folder(path):
                    self.findings.problem(path, f"does not belong in {manifest}")
                elif path not in self:
                    self.findings.problem(path, _MISSING.format(manifest))
        for path in sorted(self.tree.sizes):
            owner = _manifest_of(path)
            if owner in self._listed and not self._listed_digest(path):
                self.findings.problem(path, f"is an extra file: {owner} does not list it")
            elif path not in self._already_read:
                if complete or not owner:
                    self.findings.problem(path, "is an extra file: nothing in the deposit accounts for it")
                with self.findings.guard(path):
                    self.read(path)
        self._check_sizes()

    def _check_sizes(self) -> None:
        """The end of check 1. Whether line ends changed the files' sizes is known only once all have been read."""
        payload = [size for path, size in self.tree.sizes.items() if path.startswith("data/")]
        oxum = f"{sum(payload)}.{len(payload)}"
        if self._converted:
            self.findings.problem(a_few(sorted(self._converted), 3), _LINE_ENDS)
        elif self._oxum not in (None, [oxum.encode()]):
            self.findings.problem(
                "bag-info.txt", f"its Payload-Oxum is not {oxum}, the bytes and files under data/"
            )

    def _listed_digest(self, path: str) -> str | None:
        return self._listed.get(_manifest_of(path), {}).get(path)

    def _intact(self, path: str) -> bool:
        return self._listed_digest(path) == self.digests[path]


def _manifest_of(path: str) -> str:
    """The manifest that must list a path; none for the tag manifest itself and its signature."""
    if path.startswith("data/"):
        return MANIFEST
    return "" if path == TAG_MANIFEST or path.startswith("signatures/") else TAG_MANIFEST
