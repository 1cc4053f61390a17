"""The report: one page for a reviewer, its figures, and tables for a paper. See docs/reference/report.md."""

from harness.deposit.folder import Deposit


def render(deposit: Deposit) -> dict[str, bytes]:
    """`report.html` and `figures/*`, by path. The same deposit gives the same bytes."""
    from harness.report import figures, page
    from harness.report.evidence import Evidence

    evidence = Evidence(deposit)
    plates = figures.plates(evidence)
    files = {f"figures/{plate.name}.{kind}": data for plate in plates for kind, data in plate.files.items()}
    return {"report.html": page.write(evidence, plates).encode(), **files}
