"""A node as a service: its socket, its files, the background, systemd and new certificates."""

import os
import signal
import socket
import ssl
import stat
from pathlib import Path

import pytest
import redis

from harness import LAPSE_SERVER, PATIENCE_S, Authority, Connection, run, wait_for
from harness.stalls import void_if_stalled

DEBIAN_SETTINGS = Path(__file__).with_name("debian-redis.conf")


def test_a_unix_socket_serves_clients_and_replaces_only_an_abandoned_one(start_node, tmp_path):
    path = tmp_path / "s"
    node = start_node(unixsocket=path, unixsocketperm=640)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert node.call("CONFIG", "GET", "unixsocketperm")[1] == b"640"
    assert "Address already in use" in run(LAPSE_SERVER, "--port", 0, "--unixsocket", path).stdout
    node.crash_and_start()
    with redis.Redis(unix_socket_path=str(path)) as client:
        assert client.client_info()["flags"] == "U"
    node.stop()
    assert not path.exists()
    path.write_text("precious")
    assert "cannot listen" in node.refusal()
    assert path.read_text() == "precious"


@void_if_stalled
def test_timeout_closes_idle_clients_but_not_those_that_wait(start_node):
    node = start_node(timeout=1)
    waiter, subscriber, idler = (node.connect() for _ in range(3))
    waiter.send("BLPOP", "jobs", 0)
    subscriber.call("SUBSCRIBE", "news")
    idler.call("PING")
    assert idler.read_until_closed() == b""
    assert node.connect().pipeline([("PUBLISH", "news", "x"), ("LPUSH", "jobs", "j")]) == [1, 1]
    assert waiter.read() == [b"jobs", b"j"]


def test_systemd_hears_of_the_start_and_the_stop(start_node, tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "n"))
        manager.settimeout(PATIENCE_S)
        monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "n"))
        start_node(supervised="systemd", daemonize="yes").stop()
        assert [manager.recv(100), manager.recv(100)] == [b"READY=1", b"STOPPING=1"]


@pytest.mark.parametrize("saved", ["as it is", "on Windows", "in upper case"])
def test_debians_settings_start_a_daemon_whose_log_can_be_rotated(tmp_path, free_port, saved):
    port, log, pid_file = free_port(), tmp_path / "redis-server.log", tmp_path / "redis-server.pid"
    text = DEBIAN_SETTINGS.read_text().replace("6379", str(port))
    for folder in ("/run/redis", "/var/log/redis", "/var/lib/redis"):
        text = text.replace(folder, str(tmp_path))
    if saved == "on Windows":
        text = "\ufeff" + text.replace("\n", "\r\n")
    elif saved == "in upper case":
        text = "".join(line if "/" in line else line.upper() for line in text.splitlines(keepends=True))
    (tmp_path / "redis.conf").write_bytes(text.encode())

    assert run(LAPSE_SERVER, tmp_path / "redis.conf").returncode == 0
    pid = int(pid_file.read_text())
    try:
        with Connection(port) as connection:
            wait_for(lambda: connection.call("SET", "k", "v") == "OK", "the node to load")
        assert run(LAPSE_SERVER, tmp_path / "redis.conf").returncode == 1
        assert int(pid_file.read_text()) == os.getsid(pid) == pid
        log.rename(tmp_path / "old.log")
    finally:
        os.kill(pid, signal.SIGTERM)
    wait_for(lambda: not pid_file.exists(), "the node to stop")
    assert "stopping on SIGTERM" in log.read_text()


def test_certificates_change_without_a_restart_or_not_at_all(start_node, certificates, free_port, tmp_path):
    port = free_port()
    node = start_node(tls_port=port)
    old = node.connect(port=port, tls=certificates.client.context())
    new = Authority(tmp_path / "new")
    assert node.call("CONFIG", "SET", "tls-key-file", new.node.key).code == "ERR"
    assert node.call("CONFIG", "GET", "tls-key-file")[1].decode() == str(certificates.node.key)
    files = ("tls-cert-file", new.node.cert, "tls-key-file", new.node.key, "tls-ca-cert-file", new.ca)
    assert node.call("CONFIG", "SET", *files, "hz", "x").code == "ERR"
    assert node.connect(port=port, tls=certificates.client.context()).call("PING") == "PONG"

    assert node.call("CONFIG", "SET", *files) == "OK"
    assert old.call("PING") == node.connect(port=port, tls=new.client.context()).call("PING") == "PONG"
    with pytest.raises(ssl.SSLError):
        node.connect(port=port, tls=certificates.client.context())
    replica = start_node(identity=new.node, replicaof=("127.0.0.1", node.port))
    wait_for(lambda: replica.info()["master_link_status"] == "up", "the link")
