"""Whether the files, the plan and the launches are the ones that the digests name."""
