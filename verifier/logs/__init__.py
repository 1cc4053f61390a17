"""What the event log of each attempt must satisfy."""
