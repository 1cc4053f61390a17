"""What must hold before anything is spent: a place for code to run, and graders that can be believed."""

from harness.errors import Refused
from harness.runner.study import Study
from harness.session.sandbox import Sandbox, why_not_isolated


def prepare(study: Study, *, allow_unsandboxed: bool) -> Sandbox | None:
    """The sandbox for this run, or None if the study runs no code."""
    parts = [part for arm in study.protocol.arms for part in study.parts(arm)]
    if not any(getattr(part, "runs_code", False) for part in parts):
        return None
    sandbox = Sandbox.best()
    if not (sandbox.isolated or study.protocol.rehearsal or allow_unsandboxed):
        raise Refused(
            f"this study runs code that the model writes, and {why_not_isolated()}. Or, on a "
            "machine that you can afford to lose, add --allow-unsandboxed, which the deposit will record"
        )
    for workload in dict.fromkeys(study.workloads.values()):
        workload.check_instruments(sandbox)
    return sandbox


def record(sandbox: Sandbox | None) -> dict[str, str]:
    """What the launch log says of it."""
    return {"sandbox": "bubblewrap" if sandbox.isolated else "none"} if sandbox else {}
