"""Grading and statistics, as docs/measures.md and docs/statistics.md define them."""
