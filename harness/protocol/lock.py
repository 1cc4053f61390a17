"""A lock with its amendments: the plan as it was frozen, and everything done to it since."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from harness.canonical import Json, canonical, digest, now, outlined, sha256
from harness.errors import BadInput, Refused
from harness.protocol.changes import apply, diff, summary
from harness.protocol.formats import DEFAULTS
from harness.protocol.model import Protocol
from harness.protocol.plan import PlannedCell, arm_digests, cells_of
from harness.text import read_text

MAX_LOCK_BYTES = 256 * 2**20
_ADDABLE = ("measures", "claims", "families", "groups", "judges")
_PROSE = ("title", "question", "authors", "licence", "figures", "published", "prior_runs")


def beside(protocol: Path) -> tuple[Path, Path]:
    """Where a protocol's lock and amendments are kept."""
    return protocol.with_suffix(".lock.json"), protocol.with_suffix(".amendments.jsonl")


class _Amendment(BaseModel):
    """The fields that no digest vouches for in the last line of the file."""

    model_config = ConfigDict(strict=True, defer_build=True)
    at: str
    reason: str
    cells_seen: int
    changes: list[Json]
    source: str | None
    withdraws: list[str]
    findings: list[dict[str, str]]


@dataclass(frozen=True)
class Lock:
    frozen: Json
    """The plan as it was frozen."""
    frozen_at: str
    amendments: tuple[Json, ...] = ()

    @classmethod
    def read(cls, path: Path, amendments: Path) -> Self:
        """A lock whose digest and chain of amendments hold."""
        try:
            stored = json.loads(read_text(path, MAX_LOCK_BYTES))
            lines = read_text(amendments, MAX_LOCK_BYTES).split("\n") if amendments.exists() else []
            entries = tuple(json.loads(line) for line in lines if line.strip())
            if unknown := {entry["format"] for entry in (stored, *entries)} - DEFAULTS.keys():
                raise BadInput(f"{path}: format {unknown.pop()} is not known; upgrade prereg-harness")
            for entry in entries:
                _Amendment.model_validate(entry)
            datetime.fromisoformat(stored["frozen_at"])
            lock = cls(stored["plan"], stored["frozen_at"], entries)
            if lock.digest != stored["digest"]:
                raise Refused(f"{path} was edited: it no longer has its own digest. Restore it")
            previous = lock.digest
            for number, entry in enumerate(entries, 1):
                if entry["previous"] != previous or entry["plan"] != digest(lock.after(number)):
                    raise Refused(
                        f"{amendments}:{number}: this breaks the chain of amendments. Restore the file"
                    )
                previous = sha256(canonical(entry))
        except BadInput:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise BadInput(f"{path} or its amendments cannot be read; restore them") from None
        return lock

    @property
    def format(self) -> int:
        return int(self.frozen["protocol"]["format"])

    def as_bytes(self) -> bytes:
        fields = {"format": self.format, "digest": self.digest, "frozen_at": self.frozen_at}
        return outlined(fields | {"plan": self.frozen}, depth=3).encode() + b"\n"

    def amendment_lines(self) -> bytes:
        return b"".join(canonical(entry) + b"\n" for entry in self.amendments)

    @cached_property
    def digest(self) -> str:
        return digest(self.frozen)

    def after(self, amendments: int) -> Json:
        changes = [change for entry in self.amendments[:amendments] for change in entry["changes"]]
        return apply(self.frozen, changes) if changes else self.frozen

    @cached_property
    def plan(self) -> Json:
        """The plan in force."""
        return self.after(len(self.amendments))

    @property
    def plan_digest(self) -> str:
        return str(self.amendments[-1]["plan"]) if self.amendments else self.digest

    @cached_property
    def protocol(self) -> Protocol:
        return Protocol.stored(self.plan["protocol"])

    @cached_property
    def cells(self) -> list[PlannedCell]:
        """In launch order."""
        return cells_of(self.plan)

    @cached_property
    def arm_digests(self) -> dict[str, str]:
        return arm_digests(self.plan)

    @property
    def withdrawn(self) -> set[str]:
        return {cell for entry in self.amendments for cell in entry["withdraws"]}

    def amended(self, **fields: object) -> Self:
        """This lock with one more amendment: see the deposit format for the fields."""
        previous = sha256(canonical(self.amendments[-1])) if self.amendments else self.digest
        entry: Json = {"format": self.format, "previous": previous, "at": now(), **fields}
        entry["plan"] = digest(apply(self.plan, entry["changes"]))
        return type(self)(self.frozen, self.frozen_at, (*self.amendments, entry))

    def merged(self, other: Self, where: Path) -> Self:
        """Of this lock and a deposit's copy of it, the one with more amendments."""
        if other.digest != self.digest:
            raise Refused(
                f"{where} belongs to another lock ({other.digest[:12]}, not {self.digest[:12]}):"
                f"{summary(list(diff(other.frozen, self.frozen)))}\n"
                "Use the protocol and --model that began it, or another --out"
            )
        shorter, longer = sorted((self, other), key=lambda lock: len(lock.amendments))
        if longer.amendments[: len(shorter.amendments)] != shorter.amendments:
            raise Refused(f"{where} holds other amendments than the protocol; restore the protocol's from it")
        return longer

    def blind(self, before_launch: int | None = None) -> int:
        """How many amendments were made with no cell seen.

        `before_launch` is how many a launch log counted at its first launch; it overrules the author's word.
        """
        seen = [entry["cells_seen"] > 0 for entry in self.amendments[:before_launch]]
        return seen.index(True) if any(seen) else len(seen)

    def check_later_changes(self, blind: int) -> None:
        """Refuse any change that could not honestly be made with results in view."""
        families = self.after(blind)["protocol"]["families"]
        for number, entry in enumerate(self.amendments[blind:], blind + 1):
            if barred := [
                each for each in entry["changes"] if not _allowed_once_cells_are_seen(each, families)
            ]:
                remedy = (
                    "Add a corrected measure, claim or family under a new name, or freeze a new study"
                    if entry["cells_seen"]
                    else f"Amendment {number} was made without this deposit as --out. To carry on, undo the edit "
                    f"and delete the protocol's .amendments.jsonl from line {number} on. Or freeze a new study"
                )
                raise Refused(
                    f"cells have been launched, so these changes cannot join the study:{summary(barred)}\n{remedy}"
                )

    def statuses(self, blind: int, mode: str) -> dict[str, str]:
        """Confirmatory, exploratory or post hoc, for each claim: history decides, not the author."""
        claims, registered = self.protocol.claims, self.after(blind)["protocol"]["claims"]
        withdrawn = {cell for entry in self.amendments[blind:] for cell in entry["withdraws"]}
        arms_with_withdrawals = {cell["arm"] for cell in self.cells if cell["id"] in withdrawn}

        def status(name: str) -> str:
            claim = claims[name]
            family = [other for other in claims.values() if claim.family and other.family == claim.family]
            arms = {arm for member in (claim, *family) for arm in member.arms}
            if mode == "imported" or name not in registered or arms & arms_with_withdrawals:
                return "post hoc"
            return "exploratory" if mode == "smoke" else claim.role

        return {name: status(name) for name in claims}


def _allowed_once_cells_are_seen(change: Json, families: Json) -> bool:
    match change["path"]:
        case ["protocol", field, *_] if field in _PROSE:
            return True
        case ["protocol", "groups" | "judges"]:
            return "before" not in change
        case ["protocol", field, _] if field in _ADDABLE and "before" not in change:
            return field != "claims" or change["after"]["family"] not in families
    return False
