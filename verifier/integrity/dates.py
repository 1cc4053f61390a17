"""Check 7, "Dates": the deposit's dates are its author's word, but they must be possible."""

from datetime import UTC, datetime, timedelta

from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.launches import LAUNCHES
from verifier.integrity.lock import AMENDMENTS, LOCK

SLACK = timedelta(days=1)
"""Two clocks may differ by this much, as one that is set to the wrong time zone does."""


def check_dates(deposit: OpenDeposit, lock_stamp: datetime | None, deposit_stamp: datetime | None) -> None:
    findings, (frozen, *amended), logged = deposit.findings, deposit.history.dates, deposit.launches.dates
    ends = {"the clock of this machine": datetime.now(UTC), "the deposit's time stamp": deposit_stamp}
    for path, dates in ((LOCK, [frozen]), (AMENDMENTS, amended), (LAUNCHES, logged)):
        for what, end in ends.items():
            if end and dates and max(dates) - end > SLACK:
                findings.problem(path, f"has the date {day(max(dates))}, after {what}, which says {day(end)}")
    latest = None
    for number, date in enumerate(logged, 1):
        if latest and latest - date > SLACK:
            findings.problem(f"{LAUNCHES}: line {number}", f"goes back to {day(date)}, from {day(latest)}")
            break
        latest = max(date, latest or date)
    if lock_stamp is None:
        return
    if frozen - lock_stamp > SLACK:
        findings.problem(LOCK, f"is dated {day(frozen)}, after its own time stamp of {day(lock_stamp)}")
    for attempt in deposit.launches.attempts:
        if attempt.at < lock_stamp:
            findings.problem(
                LAUNCHES, f"cell {attempt.cell} was launched before the time stamp in {LOCK}.tsr"
            )


def day(date: datetime) -> str:
    return date.date().isoformat()
