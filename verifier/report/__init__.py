"""Check 14: the report shows the recomputed numbers."""
