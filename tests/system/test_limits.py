"""What one client, or all together, may make a node hold."""

import re
from contextlib import suppress

from harness import Error, encode, wait_for

MEGABYTE = 1 << 20


def send_until_closed(client, data):
    with suppress(ConnectionError):
        for _ in range(500):
            client.send_bytes(data)
        raise AssertionError("the connection stayed open")


def test_a_client_that_does_not_read_is_served_no_faster_than_it_reads(node):
    value = b"v" * MEGABYTE
    node.call("SET", "k", value)
    idler = node.connect()
    idler.send_bytes(encode("GET", "k") * 100 + encode("SET", "done", 1))
    unsent = wait_for(lambda: re.search(rb" omem=([1-9]\d+) ", node.call("CLIENT", "LIST")))
    assert int(unsent[1]) < 3 * MEGABYTE
    assert node.call("EXISTS", "done") == 0
    assert [idler.read() for _ in range(101)] == [value] * 100 + ["OK"]


def test_requests_that_pile_up_end_the_connection(start_node):
    node = start_node(client_query_buffer_limit="2mb")
    send_until_closed(node.connect(), encode("ECHO", b"v" * 500_000))
    node.wait_for_log("client-query-buffer-limit")
    assert node.info("stats")["client_query_buffer_limit_disconnections"] == 1


def test_a_transaction_counts_as_requests_that_pile_up(start_node):
    node = start_node(client_query_buffer_limit="2mb")
    client = node.connect()
    client.call("MULTI")
    send_until_closed(client, encode("SET", "k", b"v" * 500_000))
    assert node.call("DBSIZE") == 0


def test_a_stranger_that_does_not_read_is_cut_off_early(start_node):
    node = start_node(requirepass="sesame")
    send_until_closed(node.connect(authenticate=False), b"GET k\r\n" * 50_000)
    node.wait_for_log("has not authenticated")


def test_one_reply_cannot_outgrow_the_output_limit(start_node):
    node = start_node(client_output_buffer_limit=("normal", "4mb", 0, 0))
    node.call("SET", "k", b"v" * MEGABYTE)
    client = node.connect()
    client.send("MGET", *["k"] * 100_000)
    assert client.read_until_closed() == b""
    assert node.info("stats")["client_output_buffer_limit_disconnections"] == 1


def publish_until_unheard(node, message):
    wait_for(lambda: node.call("PUBLISH", "news", message) == 0, "the subscriber to be dropped")
    node.wait_for_log("client-output-buffer-limit")


def test_a_subscriber_that_does_not_read_meets_the_hard_limit(start_node):
    node = start_node(client_output_buffer_limit=("pubsub", "2mb", 0, 0))
    node.connect().call("SUBSCRIBE", "news")
    publish_until_unheard(node, b"m" * 500_000)


def test_a_subscriber_that_stays_behind_meets_the_soft_limit(start_node):
    node = start_node(client_output_buffer_limit=("pubsub", 0, "1mb", 1))
    node.connect().call("SUBSCRIBE", "news")
    assert node.call("PUBLISH", "news", b"m" * 40 * MEGABYTE) == 1
    publish_until_unheard(node, b"")


def test_when_all_hold_too_much_the_greedy_go_and_the_modest_stay(start_node):
    node = start_node(maxmemory_clients="8mb")
    modest = node.connect()
    request = encode("SET", "k", b"v" * 1000)
    modest.send_bytes(request[:500])
    greedy = node.connect()
    greedy.send_bytes(b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$536870912\r\n")
    send_until_closed(greedy, b"v" * 500_000)
    modest.send_bytes(request[500:])
    assert modest.read() == "OK"
    assert node.info("stats")["evicted_clients"] == 1


def test_a_client_beyond_maxclients_is_told_so(node):
    node.call("CONFIG", "SET", "maxclients", 2)
    wait_for(lambda: node.info("clients")["connected_clients"] == 1)
    assert node.connect().call("PING") == "PONG"
    assert node.connect().read() == Error("ERR max number of clients reached")
    assert node.info("stats")["rejected_connections"] == 1
