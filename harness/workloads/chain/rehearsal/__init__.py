"""The scripted workers' ways with a chain. See "In a rehearsal" in docs/reference/chains.md."""
