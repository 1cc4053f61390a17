"""Certificates, proxies and broken connections, on loopback."""

import base64
import os
import select
import signal
import socket
import ssl
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from harness.models import connect
from harness.models.endpoints import endpoint
from harness.protocol.worker import Profile
from harness.session.messages import Message
from harness.session.model import Fault
from tests.support.servers import Raw, Server, says

PROFILE = Profile(provider="openai", name="m")


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def secure(tmp_path, monkeypatch):
    """A stand-in behind TLS. Its authority's certificate is in ca.pem, and is not yet trusted."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("SSL_")]:
        monkeypatch.delenv(name)
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    server = Server(lambda *_: says("Hi"), "openai", False)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    with running(server):
        yield server


@pytest.fixture
def far_away(monkeypatch):
    """Loopback passes for another host, so that proxies apply."""
    monkeypatch.setattr("harness.models.endpoints.Address.loopback", False)
    monkeypatch.setattr("harness.models.endpoints._is_a_vendors", lambda _: False)


def ask(url):
    with closing(connect(PROFILE, endpoint(PROFILE, url))) as model:
        return model.complete([Message("user", "Hello")], ()).message.content


def test_a_certificate_must_be_trusted_and_name_the_host(secure, tmp_path, monkeypatch):
    with pytest.raises(Fault, match="certificate") as caught:
        ask(secure.url)
    assert (caught.value.kind, caught.value.billable) == ("unreachable", False)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with pytest.raises(Fault, match="localhost"):
        ask(secure.url.replace("127.0.0.1", "localhost"))
    assert not secure.requests
    assert ask(secure.url) == "Hi"


class Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.logins.append(self.headers["proxy-authorization"])
        with socket.create_connection(self.server.target) as target:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {self.connection: target, target: self.connection}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)


def test_a_proxy_with_a_login_tunnels_tls(secure, far_away, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with running(ThreadingHTTPServer(("127.0.0.1", 0), Tunnel)) as proxy:
        proxy.logins, proxy.target = [], secure.server_address
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:p%40ss@127.0.0.1:{proxy.server_port}")
        assert ask(secure.url) == "Hi"
    assert proxy.logins == ["Basic " + base64.b64encode(b"me:p@ss").decode()]


@pytest.mark.parametrize("proxy", ["nonsense://me:hunter22@127.0.0.1:9", "http://me:hunter22@127.0.0.1:port"])
def test_an_unusable_proxy_is_named_but_not_repeated(secure, far_away, monkeypatch, proxy):
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    with pytest.raises(Fault, match="HTTPS_PROXY") as caught:
        ask(secure.url)
    assert "hunter22" not in caught.value.detail and not secure.requests


def test_a_request_is_not_sent_again_when_a_used_connection_breaks(link):
    client = link("openai")
    client.reply()
    assert client.fault(Raw(None, {}, b"")).billable
    assert client.reply().message.content == "Hi"


def test_ctrl_c_ends_a_request_of_the_main_thread(link, capfd, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    client, released = link("openai"), threading.Event()

    def interrupt(messages, tools):
        signal.raise_signal(signal.SIGINT)
        released.wait(60)
        return says("Late")

    client.server.handler = interrupt
    with pytest.raises(KeyboardInterrupt):
        client.model.complete([Message("user", "Hello")], ())
    released.set()
    assert capfd.readouterr().err == ""
