"""Grading and statistics, as docs/format/measures.md and docs/format/statistics.md define them."""
