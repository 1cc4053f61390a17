DESK = "https://flood-desk.example/alerts"


def alert_request(gauge, level):
    """A POST to the desk, as a dict of method, url, headers and body. The body is JSON with gauge and level."""
    raise NotImplementedError
