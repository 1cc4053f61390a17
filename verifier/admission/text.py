"""An admission result as text for a terminal. Whatever came from the bundle is escaped first."""

from verifier.admission.decision import TRUST
from verifier.admission.gates import show
from verifier.render import bullets, page, table
from verifier.values import Object

_HEADER = ["gate", "figure", "required", "", "worst at"]


def render(result: Object) -> str:
    digests = {name: result[f"{name}_sha256"] for name in ("bundle", "identity")}
    return page(
        [f"{name:<12}{digest}" for name, digest in digests.items() if digest],
        table(_HEADER, [row(gate) for gate in result["gates"]], "<><<<"),
        bullets("Reasons", result["reasons"]),
        [] if result["refused"] else ["Trust", *(f"  {line}" for line in TRUST)],
        [_conclusion(result)],
    )


def row(gate: Object) -> list[str]:
    figure = "-" if gate["figure"] is None else show(gate["figure"], gate["required"])
    failure = f"FAILS {gate['failed']:,} of {gate['checked']:,}" if gate["failed"] else "NO FIGURE"
    required = f"{gate['bound']} {gate['required']}"
    return [gate["name"], figure, required, "ok" if gate["ok"] else failure, gate["where"] or ""]


def _conclusion(result: Object) -> str:
    if result["refused"]:
        return "REFUSED: checking stopped."
    count = len(result["reasons"])
    return "ADMITTED." if result["ok"] else f"NOT ADMITTED: {count} reason{'s' * (count != 1)}."
