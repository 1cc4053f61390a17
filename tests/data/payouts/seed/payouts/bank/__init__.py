"""Everything that the bank receives."""
