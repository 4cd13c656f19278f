"""Clients that wait for a key. A node has three loops, and connections go to them in turn."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import NULL_ARRAY, Error, Push, encode, wait_for
from harness.deadlines import ROUNDING_MS


def blocked_count(node):
    return node.info("clients")["blocked_clients"]


def block(node, *words, connection=None, then=()):
    """Returns a connection that is waiting in this command, with more commands pipelined behind it."""
    connection = connection or node.connect()
    expected = blocked_count(node) + 1
    connection.send_bytes(b"".join(encode(*command) for command in (words, *then)))
    wait_for(lambda: blocked_count(node) == expected, "the client to block")
    return connection


def test_clients_are_served_in_order_of_arrival_and_before_the_next_command(node):
    connections = [node.connect() for _ in range(7)]
    random.Random(1).shuffle(connections)
    for connection in connections:
        block(node, "BLPOP", "other", "jobs", "jobs", 0, connection=connection)
    assert node.pipeline([("RPUSH", "jobs", *range(5)), ("LPOP", "jobs")]) == [5, None]
    assert blocked_count(node) == 2
    assert node.pipeline([("RPUSH", "jobs", 5, 6, 7), ("LPOP", "jobs")]) == [3, b"7"]
    assert [each.read() for each in connections] == [[b"jobs", b"%d" % number] for number in range(7)]


def test_a_transaction_is_seen_only_as_it_ends_and_never_waits(node):
    waiter = block(node, "BLPOP", "jobs", 0)
    node.pipeline([("MULTI",), ("RPUSH", "jobs", "gone"), ("DEL", "jobs"), ("EXEC",)])
    commands = [
        ("BLPOP", "no", 0),
        ("BRPOPLPUSH", "no", "x", 0),
        ("LPUSH", "jobs", "a"),
        ("LPUSH", "jobs", "b"),
    ]
    assert node.pipeline([("MULTI",), *commands, ("EXEC",)])[-1] == [NULL_ARRAY, None, 1, 2]
    assert waiter.read() == [b"jobs", b"b"]


@pytest.mark.parametrize(
    "commands",
    [
        [("RPUSH", "draft", "a"), ("RENAME", "draft", "jobs")],
        [("RPUSH", "draft", "a"), ("COPY", "draft", "jobs")],
        [("RPUSH", "draft", "a"), ("LMOVE", "draft", "jobs", "LEFT", "LEFT")],
        [("SELECT", 1), ("RPUSH", "jobs", "a"), ("MOVE", "jobs", 0)],
        [("SELECT", 1), ("RPUSH", "jobs", "a"), ("SWAPDB", 0, 1)],
        [("SET", "jobs", "text"), ("RPUSH", "draft", "a"), ("RENAME", "draft", "jobs")],
        [("SET", "draft", "text"), ("RENAME", "draft", "jobs"), ("FLUSHALL",), ("RPUSH", "jobs", "a")],
    ],
)
def test_a_list_wakes_a_client_however_it_arrives_and_nothing_else_does(node, commands):
    waiter = block(node, "BRPOP", "jobs", 0)
    node.pipeline(commands)
    assert waiter.read() == [b"jobs", b"a"]


def test_a_served_move_serves_the_next_client_and_a_failed_one_takes_nothing(node):
    node.call("SET", "text", "x")
    last = block(node, "BLMPOP", 0, 1, "third", "LEFT", "COUNT", 5)
    middle = block(node, "BLMOVE", "second", "third", "LEFT", "RIGHT", 0)
    failing = block(node, "BRPOPLPUSH", "first", "text", 0)
    first = block(node, "BRPOPLPUSH", "first", "second", 0)
    assert node.pipeline([("RPUSH", "first", "a"), ("DBSIZE",)]) == [1, 1]
    assert failing.read().code == "WRONGTYPE"
    assert [first.read(), middle.read(), last.read()] == [b"a", b"a", [b"third", [b"a"]]]
    assert node.info("stats")["total_error_replies"] == 1


def test_timeouts_end_in_order_and_never_early(node):
    patient = block(node, "BLPOP", "jobs", 9e15)
    timeouts_s = [0.15, 0.0001, 0.1, 0.02, 0.05]
    connections = {timeout_s: node.connect() for timeout_s in timeouts_s}
    started = time.monotonic()
    for timeout_s, connection in connections.items():
        connection.send("BLMOVE", "jobs", "done", "LEFT", "LEFT", timeout_s)
    for timeout_s in sorted(timeouts_s):
        assert connections[timeout_s].read() == NULL_ARRAY
        assert time.monotonic() - started >= timeout_s
    assert node.call("RPUSH", "jobs", "a", "b") == 2
    assert patient.read() == [b"jobs", b"a"]
    assert node.call("LLEN", "jobs") == 1


def test_a_bad_timeout_is_refused(node):
    assert node.pipeline([("BLPOP", "jobs", timeout) for timeout in ("soon", -0.5, "inf", 1e16)]) == [
        Error("ERR timeout is not a float or out of range"),
        Error("ERR timeout is negative"),
        Error("ERR timeout is out of range"),
        Error("ERR timeout is out of range"),
    ]


def test_commands_behind_a_blocked_one_wait_their_turn(node):
    behind = [("INCR", "done"), ("BLPOP", "jobs", 0.001), ("PING",)]
    waiter = block(node, "BLPOP", "jobs", 0, then=behind)
    assert node.call("GET", "done") is None
    node.call("RPUSH", "jobs", "a")
    assert [waiter.read() for _ in range(4)] == [[b"jobs", b"a"], 1, NULL_ARRAY, "PONG"]


def test_a_client_that_has_gone_takes_nothing(node):
    block(node, "BLPOP", "jobs", 0).close()
    wait_for(lambda: blocked_count(node) == 0)
    victim = node.connect()
    victim_id = victim.call("CLIENT", "ID")
    block(node, "BLPOP", "jobs", 0, connection=victim)
    commands = [("CLIENT", "KILL", "ID", victim_id), ("RPUSH", "jobs", "a"), ("LLEN", "jobs")]
    assert node.pipeline(commands) == [1, 1, 1]


@pytest.mark.parametrize(("command", "on_timeout"), [(("BLPOP", "jobs", 0), NULL_ARRAY), (("WAIT", 1, 0), 0)])
def test_client_unblock_ends_a_wait_once(node, command, on_timeout):
    waiter = node.connect()
    waiter_id = waiter.call("CLIENT", "ID")
    unblocked = Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
    for reason, expected in ([], on_timeout), (["ERROR"], unblocked):
        block(node, *command, connection=waiter, then=[("PING",)])
        assert b" flags=b " in node.call("CLIENT", "LIST", "ID", waiter_id)
        assert node.pipeline([("CLIENT", "UNBLOCK", waiter_id, *reason)] * 2) == [1, 0]
        assert [waiter.read(), waiter.read()] == [expected, "PONG"]
    assert node.call("CLIENT", "UNBLOCK", waiter_id, "LATER").code == "ERR"


def test_demotion_releases_every_client(node, start_node):
    waiters = [block(node, "BLPOP", "jobs", 0) for _ in range(3)]
    node.call("REPLICAOF", "127.0.0.1", start_node().port)
    assert [waiter.read().code for waiter in waiters] == ["UNBLOCKED"] * 3


@pytest.mark.parametrize("pause_ms", [100, 100_000])
def test_nobody_is_served_until_a_write_pause_ends(node, pause_ms):
    waiter = block(node, "BLPOP", "jobs", 0)
    started = time.monotonic()
    node.pipeline([("MULTI",), ("RPUSH", "jobs", "a"), ("CLIENT", "PAUSE", pause_ms, "WRITE"), ("EXEC",)])
    if pause_ms > 100:
        assert node.pipeline([("LLEN", "jobs"), ("CLIENT", "UNPAUSE"), ("LLEN", "jobs")]) == [1, "OK", 0]
    assert waiter.read() == [b"jobs", b"a"]
    assert pause_ms > 100 or time.monotonic() - started >= (pause_ms - ROUNDING_MS) / 1000


def test_the_reply_keeps_its_place_among_pushes_and_obeys_client_reply(node):
    subscriber, silent = node.connect(protocol=3), node.connect()
    subscriber.call("SUBSCRIBE", "news")
    block(node, "BLPOP", "jobs", 0, connection=subscriber)
    silent.send("CLIENT", "REPLY", "SKIP")
    block(node, "BLPOP", "jobs", 0, connection=silent, then=[("PING",)])
    node.pipeline([("PUBLISH", "news", 1), ("RPUSH", "jobs", "a", "b"), ("PUBLISH", "news", 2)])
    before, after = (Push([b"message", b"news", text]) for text in (b"1", b"2"))
    assert [subscriber.read() for _ in range(3)] == [before, [b"jobs", b"a"], after]
    assert silent.read() == "PONG"


def test_wait_after_a_served_pop_covers_it(pair):
    waiter = pair.primary.connect()
    assert waiter.call("WAIT", 1, 0) == 1
    block(pair.primary, "BLPOP", "jobs", 0, connection=waiter, then=[("WAIT", 1, 50), ("WAIT", 1, 0)])
    with pair.replica.frozen():
        pair.primary.call("RPUSH", "jobs", "a", "b")
        assert [waiter.read(), waiter.read()] == [[b"jobs", b"a"], 0]
    assert waiter.read() == 1
    assert pair.replica.call("LRANGE", "jobs", 0, -1) == [b"b"]


def test_each_job_reaches_exactly_one_worker_while_timeouts_race_with_pushes(node):
    def work(connection):
        jobs = []
        while (reply := connection.call("BLPOP", "jobs", 0.001)) != [b"jobs", b"stop"]:
            if reply != NULL_ARRAY:
                jobs.append(int(reply[1]))
        return jobs

    with ThreadPoolExecutor(5) as pool:
        workers = [pool.submit(work, node.connect()) for _ in range(5)]
        for job in [*range(1000), *["stop"] * 5]:
            node.call("RPUSH", "jobs", job)
        assert sorted(job for worker in workers for job in worker.result()) == list(range(1000))
