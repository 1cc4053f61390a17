"""What a launch log says: every run, every attempt, and where each cell stands."""

from dataclasses import dataclass, field

from harness.canonical import Json
from harness.deposit.event_log import GRADED, LOST, STATES


@dataclass
class Attempt:
    cell: str
    number: int
    plan: str
    """The digest of the plan in force at its launch."""
    run: int
    """The number of the run that launched it, from 1."""
    state: str | None = None
    """None until the attempt is sealed."""
    seal: str | None = None
    served: list[str] = field(default_factory=list)
    judge_served: list[str] = field(default_factory=list)


class Launches:
    def __init__(self) -> None:
        self.runs: list[Json] = []
        self.looks: list[Json] = []
        self.attempts: dict[str, list[Attempt]] = {}
        self.amendments_at_first_launch: int | None = None

    def may_follow(self, entry: Json) -> bool:
        """Whether a runner could write this entry next."""
        if entry["type"] == "look":
            return self.stopped_at is None and entry["number"] == len(self.looks) + 1
        if entry["type"] not in ("launch", "end"):
            return True
        earlier = self.of(entry["cell"])
        under_way = bool(earlier) and earlier[-1].state is None
        if entry["type"] == "launch":
            return bool(self.runs) and not under_way and entry["attempt"] == len(earlier) + 1
        return under_way and entry["attempt"] == len(earlier) and entry["state"] in STATES

    def note(self, entry: Json) -> None:
        match entry["type"]:
            case "run":
                self.runs.append(entry)
            case "look":
                self.looks.append(entry)
            case "launch":
                if not self.attempts:
                    self.amendments_at_first_launch = self.runs[-1]["amendments"]
                attempt = self.next_attempt(entry["cell"])
                self.attempts.setdefault(attempt.cell, []).append(attempt)
            case "end":
                attempt = self.attempts[entry["cell"]][-1]
                attempt.state, attempt.seal, attempt.served = entry["state"], entry["seal"], entry["served"]
                attempt.judge_served = entry.get("judge_served", [])

    @property
    def stopped_at(self) -> int | None:
        """The number of the look that stopped the run, if one did."""
        return len(self.looks) if self.looks and self.looks[-1]["stop"] else None

    def next_attempt(self, cell: str) -> Attempt:
        return Attempt(cell, len(self.of(cell)) + 1, self.runs[-1]["plan"], len(self.runs))

    def of(self, cell: str) -> list[Attempt]:
        return self.attempts.get(cell, [])

    def every(self) -> list[Attempt]:
        return [attempt for attempts in self.attempts.values() for attempt in attempts]

    def standing(self, cell: str, allowed: int) -> str:
        """`graded`, `lost` once its allowed attempts are used, or else `pending`."""
        states = [attempt.state for attempt in self.of(cell)]
        if GRADED.intersection(states):
            return "graded"
        return "lost" if sum(state in LOST for state in states) >= allowed else "pending"

    def surroundings(self) -> dict[str, list[str]]:
        """What the study ran on, as each run or attempt saw it."""
        seen = {
            "source of the harness or of a plug-in": [run["source"][:12] for run in self.runs],
            "git revision": [str(run["environment"]["git"])[:12] for run in self.runs],
        }
        for run in self.runs:
            versions = {"Python": run["environment"]["python"], **run["environment"]["dependencies"]}
            for name, version in versions.items():
                seen.setdefault(f"version of {name}", []).append(version)
        return seen
