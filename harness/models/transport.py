"""One POST, bounded in time and size. No redirects, cookies or retries."""

import socket
import ssl
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx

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


class _Line:
    """One connection, used by one thread at a time, that another thread can cut."""

    def __init__(self, tls: ssl.SSLContext, proxy: httpx.Proxy | None) -> None:
        limits = httpx.Limits(max_connections=1, keepalive_expiry=IDLE_SECONDS)
        self.http = httpx.HTTPTransport(verify=tls, proxy=proxy, limits=limits)
        self.is_cut = False
        self._socket: socket.socket | None = None

    def trace(self, step: str, info: dict[str, Any]) -> None:
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            if self.is_cut:
                self.cut()

    def cut(self) -> None:
        """Wake the reader. httpx times each read alone, so a server that drips bytes would never time out."""
        self.is_cut = True
        if self._socket:
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


class Transport:
    """Gives each concurrent try a line of its own, and keeps the idle ones open."""

    def __init__(self, address: Address, headers: dict[str, str], seconds: float, max_bytes: int) -> None:
        self._seconds, self._max_bytes = min(seconds, threading.TIMEOUT_MAX / 2), max_bytes
        self._headers = httpx.Headers(headers)
        try:
            self._url = httpx.URL(address.url)
            self._host = self._url.netloc.decode()
        except (httpx.InvalidURL, ValueError):
            raise BadInput("--base-url names no valid host; write it like http://127.0.0.1:8080/v1") from None
        try:
            secure = self._url.scheme == "https"
            self._tls = httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._proxy = None if address.loopback else _proxy(self._url)
            self._idle = [_Line(self._tls, self._proxy)]
        except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            raise Refused(
                f"cannot set up connections to {self._host} ({type(error).__name__}); "
                "check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and SSL_CERT_FILE"
            ) from None
        self._busy: dict[_Line, float] = {}
        """Each line in use, with its deadline."""
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def post(self, body: bytes) -> Response:
        """Raises `Fault`, whose detail may quote the server."""
        with self._lock:
            line = self._idle.pop() if self._idle else _Line(self._tls, self._proxy)
            self._busy[line] = time.monotonic() + self._seconds
        try:
            return self._exchange(line, body)
        finally:
            with self._lock:
                del self._busy[line]
                if line.is_cut:
                    line.http.close()
                else:
                    self._idle.append(line)

    def close(self) -> None:
        """Hang up, even on tries that are under way."""
        self._closed.set()
        with self._lock:
            for line in self._busy:
                line.cut()
            while self._idle:
                self._idle.pop().http.close()

    def _watch(self) -> None:
        """Cut each line at its deadline. Every try has the same time, so none begun later can be due sooner."""
        pause = self._seconds
        while not self._closed.wait(pause):
            with self._lock:
                now = time.monotonic()
                for line in [line for line, deadline in self._busy.items() if deadline <= now]:
                    line.cut()
                pause = min((due - now for due in self._busy.values() if due > now), default=self._seconds)

    def _exchange(self, line: _Line, body: bytes) -> Response:
        timeout = httpx.Timeout(None, connect=min(self._seconds, CONNECT_SECONDS)).as_dict()
        extensions = {"timeout": timeout, "trace": line.trace}
        request = httpx.Request("POST", self._url, headers=self._headers, content=body, extensions=extensions)
        try:
            with closing(line.http.handle_request(request)) as response:
                content = self._read(response)
            if not line.is_cut:
                return Response(response.status_code, response.headers, content)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            detail = f"cannot connect to {self._host}: {error}; check that it is up, and --base-url"
            raise Fault("unreachable", detail) from None
        except (httpx.HTTPError, OSError, ValueError) as error:
            if not line.is_cut:
                detail = f"the connection to {self._host} broke: {error}"
                raise Fault("transient", detail, billable=True) from None
        detail = f"{self._host} gave no whole reply within timeout_seconds ({self._seconds:g})"
        raise Fault("transient", detail, billable=True)

    def _read(self, response: httpx.Response) -> bytes:
        content = bytearray()
        for chunk in response.iter_raw():
            content += chunk
            if len(content) > self._max_bytes:
                detail = f"{self._host} sent more than the limit of {self._max_bytes:,} bytes"
                raise Fault("transient", detail, billable=True)
        return bytes(content)


def _proxy(url: httpx.URL) -> httpx.Proxy | None:
    if proxy_bypass(f"{url.host}:{url.port or (443 if url.scheme == 'https' else 80)}"):
        return None
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    return httpx.Proxy(address if "://" in address else f"http://{address}") if address else None
