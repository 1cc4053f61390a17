"""Cells on a Dask cluster, with no shared file system. See docs/reference/cluster.md.

A job is a call to one named node, never a Dask task, so Dask has nothing to reschedule. A node cannot call the
model without the coordinator's reservation, and sends its events along with each request for one.
"""
