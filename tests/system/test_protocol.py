"""Requests as they arrive: cut up, pipelined, inline or malformed."""

import random
import socket

import pytest

from harness import Error, encode, wait_for


def test_inline_commands_work_and_empty_lines_get_no_reply(node):
    client = node.connect()
    client.send_bytes(b'\r\nset greeting "two words\\n"\r\n\n*0\r\n*-1\r\nGET greeting\n')
    assert [client.read(), client.read()] == ["OK", b"two words\n"]


def test_a_pipeline_may_be_cut_anywhere(node):
    generator = random.Random(1)
    values = [generator.randbytes(generator.choice([0, 1, 30, 5000, 70_000])) for _ in range(200)]
    stream = b"".join(encode("SET", "k", value, "GET") for value in values)
    client = node.connect()
    while stream:
        size = generator.choice([1, 2, 7, 1000, 40_000])
        client.send_bytes(stream[:size])
        stream = stream[size:]
    assert [client.read() for _ in values] == [None, *values[:-1]]


def test_a_client_may_send_a_huge_pipeline_before_it_reads(node):
    value = b"v" * 2000
    node.call("SET", "k", value)
    assert node.connect().pipeline([("GET", "k"), ("ECHO", value)] * 10_000) == [value] * 20_000


def test_a_request_may_have_very_many_arguments(node):
    assert node.call("MSET", *range(200_000)) == "OK"
    assert node.call("DBSIZE") == 100_000


def test_a_client_that_shuts_its_side_still_gets_every_reply(node):
    client = node.connect()
    client.send_bytes(encode("INCR", "n") * 5000)
    client.socket.shutdown(socket.SHUT_WR)
    assert client.read_until_closed() == b"".join(b":%d\r\n" % n for n in range(1, 5001))


@pytest.mark.parametrize(
    ("request_bytes", "problem"),
    [
        (b"*x\r\n", "invalid multibulk length"),
        (b"*3000000000\r\n", "invalid multibulk length"),
        (b"*1\r\n$-5\r\n", "invalid bulk length"),
        (b"*1\r\n$536870913\r\n", "invalid bulk length"),
        (b"*1\r\nPING\r\n", "expected '$', got 'P'"),
        (b'SET "a\r\n', "unbalanced quotes in request"),
        (b"x" * 65_537, "too big inline request"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_is_answered_in_order_and_ends_the_connection(node, request_bytes, problem):
    client = node.connect()
    client.send_bytes(encode("SET", "before", 1) + request_bytes)
    assert client.read_until_closed() == f"+OK\r\n-ERR Protocol error: {problem}\r\n".encode()
    assert node.call("GET", "before") == b"1"


def test_a_stated_length_reserves_no_memory(node):
    before = node.info("memory")["used_memory_rss"]
    for _ in range(20):
        node.connect().send_bytes(b"*2000000000\r\n$536870912\r\nabc")
    wait_for(lambda: node.call("CLIENT", "LIST").count(b" qbuf=28 ") == 20)
    assert node.info("memory")["used_memory_rss"] - before < 50 << 20


def test_random_bytes_harm_nobody_else(node):
    node.call("SET", "kept", "whole")
    generator = random.Random(2)
    pieces = [b"*", b"$", b"\r\n", b"\n", b"1", b"3", b"-", b"GET", b" ", b'"', b"\\", b"\x00", b"\xff"]
    for _ in range(200):
        client = node.connect()
        client.send_bytes(b"".join(generator.choices(pieces, k=generator.randrange(1, 40))))
        client.close()
    wait_for(lambda: node.info("clients")["connected_clients"] == 1)
    assert node.call("GET", "kept") == b"whole"


@pytest.mark.parametrize("start", [b"POST / HTTP/1.1\r\n", b"PUT / HTTP/1.1\r\nHost: localhost\r\n"])
def test_http_is_dropped_before_its_body_runs(node, start):
    client = node.connect()
    client.send_bytes(start + b"\r\nSET smuggled 1\r\n")
    assert client.read_until_closed() == b""
    assert node.call("EXISTS", "smuggled") == 0
    node.wait_for_log("spoke HTTP")


def test_a_stranger_gets_tiny_limits_until_the_password(start_node):
    node = start_node(requirepass="sesame")
    large = ("SET", "k", b"v" * 20_000)
    stranger = node.connect(authenticate=False)
    stranger.send_bytes(encode(*large)[:40])
    assert stranger.read() == Error("ERR Protocol error: unauthenticated bulk length")
    assert node.connect(authenticate=False).pipeline([("AUTH", "sesame"), large]) == ["OK", "OK"]
