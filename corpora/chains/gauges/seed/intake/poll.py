def poll_request(gauge):
    """Ask one gauge for its level."""
    return {"method": "GET", "url": f"https://gauges.example/{gauge}", "headers": {"Accept": "text/plain"}}
