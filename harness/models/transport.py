"""One POST, bounded in time and size. No redirects, cookies or retries.

Every model call passes here, so it uses libcurl, which takes a tenth of the CPU of a client written in Python.
"""

import os
import threading
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import certifi
import pycurl

from harness.clock import awake
from harness.models.endpoints import Address
from harness.session.model import Fault

CONNECT_SECONDS = 20.0
IDLE_SECONDS = 2
"""Under the five seconds after which local servers hang up, so that a request never races that."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    """By their names in lower case."""
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace").strip()


def events(stream: str) -> list[str]:
    """The data of each server-sent event, whatever content type the server claimed."""
    import httpx
    from httpx_sse import EventSource

    response = httpx.Response(200, headers={"content-type": "text/event-stream"}, text=f"{stream}\n\n")
    return [data for event in EventSource(response).iter_sse() if (data := event.data.strip())]


@dataclass
class _Exchange:
    """One request and its response. libcurl calls these methods as it goes, and any of them can end it."""

    deadline: float
    max_bytes: int
    closed: threading.Event
    was_sent: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    body: bytearray = field(default_factory=bytearray)

    def before_sending(self, *_addresses: object) -> int:
        """libcurl would send the request again if a used connection broke. The server may charge for both."""
        again, self.was_sent = self.was_sent, True
        return pycurl.PREREQFUNC_ABORT if again else pycurl.PREREQFUNC_OK

    def take_header(self, line: bytes) -> None:
        if line.startswith(b"HTTP/"):
            self.headers.clear()  # Those so far were a proxy's, or an interim response's.
        name, _, value = line.decode("latin-1").partition(":")
        self.headers[name.lower()] = value.strip()

    def take_body(self, chunk: bytes) -> int:
        self.body += chunk
        return len(chunk) if len(self.body) <= self.max_bytes else 0

    def must_end(self, *_progress: object) -> bool:
        """Asked whenever bytes arrive, and at least once a second."""
        return awake() >= self.deadline or self.closed.is_set()


class Transport:
    """Each thread has a connection of its own."""

    def __init__(self, address: Address, headers: dict[str, str], seconds: float) -> None:
        self._host, self._seconds = urlsplit(address.origin).netloc, seconds
        self._headers = headers
        self._options = {
            pycurl.URL: address.url,
            pycurl.HTTPHEADER: _lines(headers),
            pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
            pycurl.PROXY: _proxy(address),
            pycurl.NOPROXY: "",
            pycurl.CONNECTTIMEOUT_MS: int(1000 * CONNECT_SECONDS),
            pycurl.MAXAGE_CONN: IDLE_SECONDS,
            pycurl.NOSIGNAL: True,
            pycurl.NOPROGRESS: False,
            **_trusted_certificates(),
        }
        self._threads = threading.local()
        self._closed = threading.Event()

    def post(self, body: bytes, max_bytes: int, headers: Mapping[str, str] | None = None) -> Response:
        """`headers` are lists with commas, and add to the usual ones. Raises `Fault`, which may quote the server."""
        curl, exchange = self._connection(), _Exchange(awake() + self._seconds, max_bytes, self._closed)
        if headers:
            both = {name: _united(self._headers.get(name, ""), value) for name, value in headers.items()}
            curl.setopt(pycurl.HTTPHEADER, _lines(self._headers | both))
        curl.setopt(pycurl.POSTFIELDS, body)
        curl.setopt(pycurl.PREREQFUNCTION, exchange.before_sending)
        curl.setopt(pycurl.HEADERFUNCTION, exchange.take_header)
        curl.setopt(pycurl.WRITEFUNCTION, exchange.take_body)
        curl.setopt(pycurl.XFERINFOFUNCTION, exchange.must_end)
        try:
            curl.perform()
        except pycurl.error as error:
            raise self._fault(exchange, *error.args) from None
        finally:
            if headers:
                curl.setopt(pycurl.HTTPHEADER, _lines(self._headers))
        return Response(curl.getinfo(pycurl.RESPONSE_CODE), exchange.headers, bytes(exchange.body))

    def close(self) -> None:
        """Hang up. Requests that are under way end within a second."""
        self._closed.set()
        self._threads = threading.local()

    def _connection(self) -> pycurl.Curl:
        if not hasattr(threads := self._threads, "curl"):
            threads.curl = pycurl.Curl()
            for option, value in self._options.items():
                threads.curl.setopt(option, value)
        curl: pycurl.Curl = threads.curl
        return curl

    def _fault(self, exchange: _Exchange, code: int, words: str) -> Fault:
        if code == pycurl.E_ABORTED_BY_CALLBACK:
            words = "there was no answer"
        if not exchange.was_sent:
            advice = "check that it is up, and --base-url"
            if self._options[pycurl.PROXY]:
                words, advice = (
                    _without_proxy(code, words),
                    f"{advice}, HTTPS_PROXY, HTTP_PROXY and ALL_PROXY",
                )
            return Fault("unreachable", f"cannot connect to {self._host}: {words}; {advice}")
        if len(exchange.body) > exchange.max_bytes:
            detail = f"{self._host} sent more than the limit of {exchange.max_bytes:,} bytes"
        elif awake() >= exchange.deadline:
            detail = f"{self._host} gave no whole reply within timeout_seconds ({self._seconds:g})"
        else:
            detail = f"the connection to {self._host} broke: {words}"
        return Fault("transient", detail, billable=True)


def _lines(headers: Mapping[str, str]) -> list[str]:
    lines = [f"{name}: {value}" if value else f"{name};" for name, value in headers.items()]
    return [*lines, "Expect:"]  # A large body is sent without asking first.


def _united(*lists: str) -> str:
    items = (item.strip() for each in lists for item in each.split(","))
    return ",".join(dict.fromkeys(filter(None, items)))


def _proxy(address: Address) -> str:
    """The one that the environment names, if any. libcurl's own reading knows no HTTP_PROXY, and no ports."""
    url, proxies = urlsplit(address.origin), urllib.request.getproxies()
    if address.loopback or urllib.request.proxy_bypass(url.netloc):
        return ""
    return proxies.get(url.scheme) or proxies.get("all", "")


def _without_proxy(code: int, words: str) -> str:
    """libcurl quotes a proxy's address that it cannot use, and that may hold a password."""
    unusable = pycurl.E_COULDNT_RESOLVE_PROXY, pycurl.E_URL_MALFORMAT
    return "the proxy cannot be used" if code in unusable or "://" in words else words


def _trusted_certificates() -> dict[int, str]:
    file, folder = os.environ.get("SSL_CERT_FILE") or certifi.where(), os.environ.get("SSL_CERT_DIR")
    trusted = {pycurl.CAINFO: file, pycurl.PROXY_CAINFO: file}
    return trusted | {pycurl.CAPATH: folder, pycurl.PROXY_CAPATH: folder} if folder else trusted
