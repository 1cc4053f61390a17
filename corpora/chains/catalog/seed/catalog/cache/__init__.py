"""The cache, and the lookups that use it."""
