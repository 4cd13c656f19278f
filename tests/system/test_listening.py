"""Addresses, ports, TLS clients and protected mode."""

import shutil
import socket
import ssl
import sys
from pathlib import Path

import pytest

from harness import LAPSE_SERVER, Authority, run


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no IPv6")
def test_ipv6_loopback_is_served_by_default(node):
    assert b"addr=[::1]:" in node.connect(host="::1").call("CLIENT", "INFO")


def test_no_other_address_is_served_by_default(node):
    with pytest.raises(ConnectionRefusedError):
        node.connect(host="127.0.0.2")


def test_a_busy_port_stops_the_start_and_is_named(node):
    result = run(LAPSE_SERVER, "--port", node.port, "--dir", node.folder.parent)
    assert result.returncode == 1
    assert f"port {node.port}: Address already in use (hint: " in result.stdout


@pytest.fixture
def start_tls_node(start_node, free_port):
    return lambda **directives: start_node(port=0, tls_port=free_port(), **directives)


def anonymous(certificates):
    return ssl.create_default_context(cafile=certificates.ca)


def assert_refused(node, context):
    with pytest.raises(OSError):  # noqa: PT011 - an alert, a reset or a plain close, as the timing has it
        node.connect(tls=context).call("PING")
    node.wait_for_log("refused a TLS connection from 127.0.0.1: ")


def test_a_tls_client_gets_large_and_pipelined_replies(start_tls_node, certificates):
    client = start_tls_node().connect(tls=certificates.client.context())
    value = bytes(range(256)) * 20_000
    assert client.call("SET", "k", value) == "OK"
    assert client.pipeline([("GET", "k")] * 5 + [("PING",)] * 5000) == [value] * 5 + ["PONG"] * 5000


def test_a_tls_client_needs_a_certificate_by_default(start_tls_node, certificates):
    assert_refused(start_tls_node(), anonymous(certificates))


@pytest.mark.parametrize("policy", ["no", "optional"])
def test_a_tls_client_may_be_excused_from_a_certificate(start_tls_node, certificates, policy):
    node = start_tls_node(tls_auth_clients=policy)
    assert node.connect(tls=anonymous(certificates)).call("PING") == "PONG"


def test_an_optional_certificate_is_still_checked(start_tls_node, certificates, tmp_path):
    foreign = Authority(tmp_path / "foreign").client
    context = anonymous(certificates)
    context.load_cert_chain(foreign.cert, foreign.key)
    assert_refused(start_tls_node(tls_auth_clients="optional"), context)


def test_a_tls_client_on_the_plain_port_is_refused_once_in_the_log(node, certificates):
    for _ in range(3):
        assert_refused(node, certificates.client.context())
    assert node.log().count("TLS clients use tls-port") == 1


def test_a_plain_client_on_the_tls_port_is_refused(start_tls_node):
    assert_refused(start_tls_node(), None)


NAMESPACE = ("unshare", "--map-root-user", "--net")
REMOTE_PING = """
import subprocess, sys
from harness import Connection, wait_for
from harness.ports import is_listening
subprocess.run("ip link set lo up && ip address add 192.0.2.1/32 dev lo", shell=True, check=True)
server = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
try:
    wait_for(lambda: is_listening(6379))
    wait_for(lambda: "LOADING" not in str(Connection(6379).call("PING")))
    print(Connection(6379, host="192.0.2.1").call("PING"))
finally:
    server.terminate()
    server.wait()
"""


@pytest.mark.parametrize(
    ("flags", "reply"),
    [((), "DENIED"), (("--requirepass", "sesame"), "NOAUTH"), (("--protected-mode", "no"), "PONG")],
)
def test_protected_mode_denies_other_machines_while_there_is_no_password(tmp_path, monkeypatch, flags, reply):
    if not shutil.which("ip") or run(*NAMESPACE, "true").returncode != 0:
        pytest.skip("a private network namespace cannot be made here")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    server = (LAPSE_SERVER, "--bind", "*", "--dir", tmp_path, *flags)
    result = run(*NAMESPACE, sys.executable, "-c", REMOTE_PING, *server)
    assert reply in result.stdout, result.stderr
