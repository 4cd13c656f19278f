"""Thousands of clients, on a node that would have a cap of 512 MB, of which the clients get a quarter."""

from contextlib import suppress

import pytest

from footprint import MEGABYTE, assert_stayed_under
from harness import Error, encode, sync, wait_for
from harness.crowds import START_OF_LARGE_HELLO, stall, start_of_request

CAP_MEGABYTES = 512


@pytest.fixture
def node(start_node, free_port):
    """Whatever the test does, the node stays under its cap, and serves the client that it had before."""
    node = start_node(maxmemory_clients=f"{CAP_MEGABYTES // 4}mb", tls_port=free_port(), tcp_backlog=4096)
    assert node.call("SET", "large", b"v" * MEGABYTE) == "OK"
    yield node
    assert node.pipeline([("SET", "k", "v"), ("SAVE",)]) == ["OK", "OK"]
    assert_stayed_under(node, CAP_MEGABYTES)


def assert_serves_a_new_client(node):
    """While the crowd is still rushing in, one that needs as much as they do may be closed with them."""

    def is_served():
        with suppress(ConnectionError), node.connect() as client:
            return len(client.call("GET", "large")) == MEGABYTE

    wait_for(is_served, "a new client to be served")


def test_ten_thousand_are_served_the_next_is_refused_and_a_replica_gets_in(node, start_node):
    crowd = stall(node, encode("INCR", "n"), 9999)
    assert sorted(client.read() for client in crowd) == list(range(1, 10_000))
    for client in stall(node, encode("PING"), 500):
        assert client.read() == Error("ERR max number of clients reached")
    sync(node, start_node(replicaof=("localhost", node.port)))


def test_a_thousand_tls_clients_are_served(node, certificates):
    tls = {"port": node.directives["tls_port"], "tls": certificates.client.context()}
    assert {client.read() for client in stall(node, encode("PING"), 1000, **tls)} == {"PONG"}


@pytest.mark.parametrize(
    ("data", "count"),
    [
        pytest.param(b"*", 9990, id="barely begun requests"),
        pytest.param(start_of_request(100_000), 9990, id="unfinished requests"),
        pytest.param(start_of_request(20 * MEGABYTE), 100, id="large unfinished requests"),
        pytest.param(encode("EXISTS", b"k" * 20 * MEGABYTE) + b"*", 100, id="a byte after a large request"),
        pytest.param(encode("MULTI") + encode("GET", "k") * 50_000, 300, id="open transactions"),
        pytest.param(encode("GET", "large") * 50, 1000, id="unread replies"),
        pytest.param(encode("MGET", *["large"] * 5000), 10, id="huge unread replies"),
        pytest.param(START_OF_LARGE_HELLO, 9990, id="stalled handshakes"),
    ],
)
def test_a_crowd_that_stalls_is_thinned(node, data, count):
    stall(node, data, count)
    assert_serves_a_new_client(node)


def test_each_that_stalls_may_hold_less_than_the_last(node):
    for place in range(1, 1000):
        stall(node, start_of_request(100 * MEGABYTE // place))
    assert_serves_a_new_client(node)


def test_one_request_that_never_ends_is_cut_off(node):
    (client,) = stall(node, b"*2000000000\r\n")
    with suppress(ConnectionError):
        for _ in range(1000):
            client.send_bytes(b"$1\r\nv\r\n" * 200_000)
    node.wait_for_log("maxmemory-clients")
    assert_serves_a_new_client(node)


def test_subscribers_that_never_read_are_thinned(node):
    for client in stall(node, encode("SUBSCRIBE", "news"), 1000):
        client.read()
    wait_for(lambda: node.call("PUBLISH", "news", b"m" * MEGABYTE) < 500)
    assert_serves_a_new_client(node)


def test_stalled_handshakes_end_by_themselves(node):
    crowd = stall(node, b"", 300, port=node.directives["tls_port"])
    assert_serves_a_new_client(node)
    assert {client.read_until_closed() for client in crowd} == {b""}
    node.wait_for_log("handshake took too long")
