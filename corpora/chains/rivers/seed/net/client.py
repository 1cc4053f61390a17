import json
from collections import namedtuple

Request = namedtuple("Request", "method url headers body")
Response = namedtuple("Response", "status body")
TRIES = 3


class Unreachable(Exception):
    pass


def call(transport, method, url, payload=None, headers=None):
    """The JSON of the response, if it has any. A server's own errors are tried again."""
    sent, body = {"User-Agent": "rivers", **(headers or {})}, None
    if payload is not None:
        sent["Content-Type"], body = "application/json", json.dumps(payload)
    for _ in range(TRIES):
        response = transport(Request(method, url, sent, body))
        if response.status < 300:
            return json.loads(response.body) if response.body else None
        if response.status < 500:
            break
    raise Unreachable(f"{method} {url} gave {response.status}")
