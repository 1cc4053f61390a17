"""A deposit once its identity, plan and launch log have been read. Checks 6 to 13 all start from it."""

from dataclasses import dataclass
from functools import cached_property

from verifier.faults import Findings, Problem, quote
from verifier.integrity.auxiliary import AuxiliaryCells
from verifier.integrity.bag import Bag
from verifier.integrity.launches import LaunchLog
from verifier.integrity.lock import PlanHistory
from verifier.integrity.plan import PlannedCell
from verifier.values import NULL, Object, need, parse_versioned

IDENTITY = "data/identity.json"


@dataclass(frozen=True)
class OpenDeposit:
    bag: Bag
    findings: Findings
    identity: Object
    history: PlanHistory
    cells: dict[str, PlannedCell]  # By id. A smoke run has those of repetition 1 alone.
    auxiliary: AuxiliaryCells
    launches: LaunchLog

    @property
    def protocol(self) -> Object:
        return self.history.protocol

    def cell(self, name: str) -> PlannedCell:
        """A planned cell, or an auxiliary one, which has its origin's fields but for its id."""
        if auxiliary := self.auxiliary.by_id.get(name):
            return auxiliary.origin._replace(id=name)
        return self.cells[name]

    @cached_property
    def analysed(self) -> dict[str, PlannedCell]:
        """The cells that the results are about: all but those that an early stop saved."""
        return {name: cell for name, cell in self.cells.items() if name not in self.launches.saved}

    @cached_property
    def blind(self) -> int:
        """How many amendments are blind. They are the first ones, and the plan after them is the registered one."""
        early = self.history.amendments
        if attempts := self.launches.attempts:
            early = early[: attempts[0].run["amendments"]]
        return next((n for n, amendment in enumerate(early) if amendment["cells_seen"]), len(early))


def read_identity(bag: Bag) -> Object:
    identity = bag.object(IDENTITY, parse_versioned)
    need(identity, study=str, lock=str, mode=str, rehearsal=bool)
    need(identity, worker=(dict, NULL), source=str, environment=dict)
    if identity["mode"] not in ("study", "smoke", "imported"):
        raise Problem(f"{quote(identity['mode'])} is not a mode")
    return identity
