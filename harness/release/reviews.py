"""What people must supply for a release: two reviews and eleven gate reports.

A form holds what its file must cite, and leaves every judgment null. It does not pass until someone fills it in.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from harness.canonical import Json, digest, readable
from harness.errors import Refused
from harness.release.observations import Collected
from verifier import faults
from verifier.admission import files, manifest_digest
from verifier.admission.cells import score
from verifier.admission.schema import STAGES, label

INDEPENDENCE, FAILURES, IDENTITY = "independence-review.json", "failure-review.json", "identity.json"
SUBJECTS = (
    "The corpus is independently authored",
    "Relevance is ranked before any limit applies",
    "Every channel has the same rules of visibility",
    "Automatic and deliberate recall have the same semantics",
    "Query planning is bounded, and sees no label",
    "The index never exposes corrected or deleted content",
    "Source recovery keeps provenance",
    "Failures are attributed by stage",
    "The comparative quality thresholds are met",
    "Cost and latency are within their budgets",
    "The frozen controls still reproduce",
)
_JUDGMENT = dict.fromkeys(("reviewer", "reviewed_at", "findings", "approved"))


def independence_form(corpus: Json, scenarios: list[Json]) -> Json:
    """`corpus` maps each of its paths to a digest, as in a plan."""
    cited = {"corpus_sha256": digest(corpus), "scenario_manifest_sha256": manifest_digest(scenarios)}
    return {"format": 1, **_JUDGMENT, **cited, "scenarios": [scenario["id"] for scenario in scenarios]}


def failure_form(identity: str, collected: Collected) -> Json:
    """It lists every observation that did not succeed, with the first stage at which it went wrong."""
    scenarios, failures = {scenario["id"]: scenario for scenario in collected.scenarios}, {}
    for each in collected.observations:
        case = score(scenarios[each["scenario_id"]], each)
        if not case["success"]:
            failures[label(each)] = _first_lost(case)
    cited = {"identity_sha256": identity, "observations_sha256": digest(collected.observations)}
    return {"format": 1, **_JUDGMENT, **cited, "failures": failures}


def _first_lost(case: Json) -> str:
    """Evidence that was never formed is not lost if it is recovered from its source."""
    stage = "answer"
    for earlier in reversed(STAGES):
        if case[earlier] == case["required"]:
            break
        stage = earlier
    return stage


def gate_forms(identity: str) -> dict[str, Json]:
    blank = {"identity_sha256": identity, "checks": None}
    return {
        f"gate-{gate:02}.json": {"format": 1, "gate": gate, "subject": subject, **blank}
        for gate, subject in enumerate(SUBJECTS, 1)
    }


class Reviews:
    """A folder of them. It notes each problem, and the state in which it read each file."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.problems = folder, list[str]()
        self.marks: dict[str, files.Mark] = {}

    def offer(self, forms: dict[str, Json]) -> Iterator[Path]:
        """Write the forms that the folder lacks. One that is there is never touched."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for path, form in ((self.folder / name, form) for name, form in forms.items()):
            if not (path.exists() or path.is_symlink()):
                with path.open("xb") as file:
                    file.write(readable(form))
                yield path

    def filled(self, name: str, form: Json) -> Json | None:
        """The file, if it can be read and has the form's fields. It must cite what the form cites."""
        try:
            given, self.marks[name] = files.load(self.folder / name)
        except faults.Refused as error:
            self.problems.append(f"{error}; --forms writes the forms that are missing")
            return None
        if odd := sorted(given.keys() ^ form.keys()):
            self._note(name, f"lacks, or must not have, {', '.join(odd)}")
            return None
        if wrong := [key for key, value in form.items() if value is not None and given[key] != value]:
            self._note(name, f"is about something else: it differs from this release in {', '.join(wrong)}")
        return given

    def review(self, name: str, form: Json, *, after: str | None = None, before: str | None = None) -> None:
        """Check that a named person approved, within these times."""
        if (given := self.filled(name, form)) is None:
            return
        if blank := [key for key in ("reviewer", "findings") if not _is_text(given[key])]:
            self._note(name, f"needs its reviewer to fill in {' and '.join(blank)}")
        if given["approved"] is not True:
            self._note(name, "is not approved")
        if (at := _moment(given["reviewed_at"])) is None:
            self._note(name, "needs reviewed_at: a past time with its zone, such as 2026-01-31T09:30:00Z")
        elif before and at >= datetime.fromisoformat(before):
            self._note(name, f"must be dated before the registration ({before}); review first, then freeze")
        elif after and at <= datetime.fromisoformat(after):
            self._note(name, f"must be dated after the last observation ({after})")

    def receipts(self, identity: str) -> Iterator[Json]:
        """One for each sound report, counted from its checks. A failed check is counted, not hidden."""
        for name, form in gate_forms(identity).items():
            if (given := self.filled(name, form)) is None:
                continue
            checks = given["checks"]
            if not (isinstance(checks, dict) and checks) or not all(
                _is_text(check) and isinstance(passed, bool) for check, passed in checks.items()
            ):
                self._note(name, 'needs checks, each by name with its outcome, as in {"NAME": true}')
                continue
            counts = {"passed": sum(checks.values()), "failed": len(checks) - sum(checks.values())}
            yield {
                "identity_sha256": identity,
                "gate": form["gate"],
                "report_sha256": self.marks[name].digest,
            } | counts

    def reread(self) -> dict[str, bytes]:
        """Every file that was read, if none has changed since."""
        found = {}
        for name, mark in self.marks.items():
            try:
                found[name], now = files.read(self.folder / name)
            except faults.Refused:
                now = None
            if now != mark:
                raise Refused(
                    f"{self.folder / name} changed while the release was compiled; repeat the command"
                )
        return found

    def _note(self, name: str, problem: str) -> None:
        self.problems.append(f"{self.folder / name} {problem}")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _moment(value: object) -> datetime | None:
    try:
        at = datetime.fromisoformat(value) if isinstance(value, str) else None
        return at if at and at.tzinfo and at <= datetime.now(UTC) else None
    except (ValueError, OverflowError):
        return None
