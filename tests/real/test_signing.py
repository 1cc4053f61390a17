"""A signed and stamped study, with the real ssh-keygen and an openssl authority on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.studies import run_small, write_protocol
from tests.verifier.forger import assert_names, rebag
from tests.verifier.test_proofs import new_authority, new_signer, programs, run  # noqa: F401
from verifier import verify

pytestmark = pytest.mark.real


@pytest.fixture
def authority(tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            (tmp_path / "query").write_bytes(self.rfile.read(int(self.headers["content-length"])))
            reply = run(
                tmp_path, "openssl ts -reply -config tsa.cnf -queryfile query -signer tsa.pem -inkey tsa.key"
            )
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply if self.path == "/" else b"<html>Not a time stamp</html>")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_who_and_when_reach_the_reviewer(cli, tmp_path, authority):
    signers, roots, protocol = (
        new_signer(tmp_path, "author"),
        new_authority(tmp_path, "tsa"),
        write_protocol(tmp_path),
    )
    assert cli("freeze", protocol, "--timestamp", authority + "broken").code == 1
    assert not (tmp_path / "small.lock.json.tsr").exists()
    assert cli("freeze", protocol, "--sign", "author", "--timestamp", authority).code == 0
    assert "already dates this lock" in cli("freeze", protocol, "--timestamp", authority).err
    assert cli("run", protocol, "--no-report").code == 0
    assert cli("sign", "deposits/small", "--key", "author").code == cli("pack", "deposits/small").code == 0
    result = verify(tmp_path / "deposits/small.zip", signers=signers, tsa_roots=roots)
    assert result["problems"] == result["unchecked"] == []
    assert not any("self-reported: no time stamp" in note for note in result["notes"])
    assert not verify(tmp_path / "deposits/small.zip", signers=new_signer(tmp_path, "stranger"))["ok"]


def test_a_finished_deposit_can_be_time_stamped(cli, tmp_path, authority):
    roots = new_authority(tmp_path, "tsa")
    deposit = run_small(tmp_path).root
    assert "--timestamp" in cli("sign", deposit).err
    published = cli("sign", deposit, "--timestamp", authority).out.split()[-1]
    assert "would break the stamp" in cli("report", deposit).err
    assert cli("pack", deposit).out.split()[-1] == published
    result = verify(deposit.with_suffix(".zip"), expect=published, tsa_roots=roots)
    assert result["problems"] == result["unchecked"] == []
    assert any("finished deposit existed by" in line for line in result["review"]["established"])
    assert any("That the plan came before the data" in line for line in result["review"]["on_trust"])
    (deposit / "report.html").write_text("<p>Better</p>")
    rebag(deposit)
    assert_names(verify(deposit), "deposit.tsr", "something other than")
