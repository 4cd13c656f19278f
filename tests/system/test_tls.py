"""How a client's TLS connection carries a backlog, and how it ends."""

import pytest


@pytest.fixture
def client(start_node, free_port, certificates):
    return start_node(port=0, tls_port=free_port()).connect(tls=certificates.client.context())


def test_replies_that_pile_up_behind_a_full_socket_arrive_whole(client):
    values = [bytes([65 + i % 26]) * (20_000 + i) for i in range(500)]
    for value in values:
        client.send("ECHO", value)
    assert all(client.read() == value for value in values)


def test_a_client_that_closes_its_side_is_answered_in_kind(client):
    assert client.call("PING") == "PONG"
    assert client.socket.unwrap().recv(1) == b""
