"""One POST, bounded in time and size. No redirects, cookies or retries."""

import socket
import ssl
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import httpx
from httpx_sse import EventSource

from harness.clock import awake
from harness.errors import BadInput, Refused
from harness.models.endpoints import Address
from harness.session.model import Fault

CONNECT_SECONDS = 20.0
IDLE_SECONDS = 2.0
"""Under the five seconds after which local servers hang up, so that a request never races that."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace").strip()


def events(stream: str) -> list[str]:
    """The data of each server-sent event, whatever content type the server claimed."""
    response = httpx.Response(200, headers={"content-type": "text/event-stream"}, text=f"{stream}\n\n")
    return [data for event in EventSource(response).iter_sse() if (data := event.data.strip())]


class _Connection:
    """One thread's client, which another thread can cut off.

    httpx times each read alone, so a server that drips bytes would never time out. Shutting the socket ends that.
    """

    def __init__(self, tls: ssl.SSLContext, *, proxied: bool) -> None:
        limits = httpx.Limits(max_connections=1, keepalive_expiry=IDLE_SECONDS)
        self.client = httpx.Client(verify=tls, limits=limits, trust_env=proxied)
        self.deadline: float | None = None
        """None between requests."""
        self.was_cut = False
        self._socket: socket.socket | None = None

    def trace(self, step: str, info: dict[str, Any]) -> None:
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            if self.was_cut:
                self.cut()

    def cut(self) -> None:
        self.was_cut = True
        if self._socket:
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


class Transport:
    """Each thread has a connection of its own, so that a deadline cuts off only the request that missed it."""

    def __init__(self, address: Address, headers: dict[str, str], seconds: float) -> None:
        self._seconds = min(seconds, threading.TIMEOUT_MAX / 2)
        self._headers, self._proxied = httpx.Headers(headers), not address.loopback
        self._timeout = httpx.Timeout(None, connect=min(self._seconds, CONNECT_SECONDS)).as_dict()
        self._connections: dict[int, _Connection] = {}
        """By thread."""
        try:
            self._url = httpx.URL(address.url)
            self._host = self._url.netloc.decode()
        except (httpx.InvalidURL, ValueError):
            raise BadInput("--base-url names no valid host; write it like http://127.0.0.1:8080/v1") from None
        try:
            secure = (
                self._url.scheme == "https"
            )  # Loading the certificates is slow, so it is done once, if at all.
            self._tls = httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._connection()
        except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            raise Refused(
                f"cannot set up connections to {self._host} ({type(error).__name__}); "
                "check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and SSL_CERT_FILE"
            ) from None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def post(self, body: bytes, max_bytes: int) -> Response:
        """Raises `Fault`, whose detail may quote the server."""
        connection = self._connection()
        connection.was_cut, connection.deadline = False, awake() + self._seconds
        extensions = {"timeout": self._timeout, "trace": connection.trace}
        request = httpx.Request("POST", self._url, headers=self._headers, content=body, extensions=extensions)
        try:
            with closing(connection.client.send(request, stream=True)) as response:
                content = self._read(response, max_bytes)
            if not connection.was_cut:
                return Response(response.status_code, response.headers, content)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            detail = f"cannot connect to {self._host}: {error}; check that it is up, and --base-url"
            raise Fault("unreachable", detail) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            if not connection.was_cut:
                raise Fault(
                    "transient", f"the connection to {self._host} broke: {error}", billable=True
                ) from None
        finally:
            connection.deadline = None
        detail = f"{self._host} gave no whole reply within timeout_seconds ({self._seconds:g})"
        raise Fault("transient", detail, billable=True)

    def close(self) -> None:
        """Hang up, even on requests that are under way."""
        self._closed.set()
        for connection in list(self._connections.values()):
            connection.cut()
            connection.client.close()

    def _connection(self) -> _Connection:
        if (thread := threading.get_ident()) not in self._connections:
            self._connections[thread] = _Connection(self._tls, proxied=self._proxied)
        return self._connections[thread]

    def _watch(self) -> None:
        """Cut each request off at its deadline. All have the same time, so none begun later can be due sooner."""
        pause = self._seconds
        while not self._closed.wait(pause):
            pause, now = self._seconds, awake()
            for connection in list(self._connections.values()):
                if (deadline := connection.deadline) is None:
                    continue
                if deadline <= now:
                    connection.cut()
                else:
                    pause = min(pause, deadline - now)

    def _read(self, response: httpx.Response, max_bytes: int) -> bytes:
        content = bytearray()
        for chunk in response.iter_raw():
            content += chunk
            if len(content) > max_bytes:
                detail = f"{self._host} sent more than the limit of {max_bytes:,} bytes"
                raise Fault("transient", detail, billable=True)
        return bytes(content)
