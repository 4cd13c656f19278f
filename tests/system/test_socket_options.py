"""Settings of sockets, at the values that libevent would take otherwise than the kernel."""

from pathlib import Path

import pytest

from harness import wait_for

NO_TIMER, KEEPALIVE_TIMER = "00", "02"


def timer_of(node, client):
    """The kernel's timer on the node's end of the connection."""
    ends = [f"0100007F:{port:04X}" for port in (node.port, client.socket.getsockname()[1])]
    rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
    return next((row[5][:2] for row in rows if row[1:3] == ends), None)


def test_a_node_with_no_backlog_still_listens(start_node):
    assert start_node(tcp_backlog=0).call("PING") == "PONG"


@pytest.mark.parametrize(("seconds", "timer"), [(0, NO_TIMER), (300, KEEPALIVE_TIMER)])
def test_a_client_is_probed_only_if_tcp_keepalive_says_so(start_node, seconds, timer):
    node = start_node(tcp_keepalive=seconds)
    client = node.connect()
    assert client.call("PING") == "PONG"
    wait_for(lambda: timer_of(node, client) == timer)
