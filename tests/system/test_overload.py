"""While some clients press on a limit, the others, the log and the replicas are served.

tests/stress does the same at full size.
"""

import re

import pytest

from harness import Error, encode, sync, wait_for
from harness.crowds import START_OF_LARGE_HELLO, colliding_names, limit_descriptors, stall, start_of_request

MEGABYTE = 1 << 20
NO_ROOM = Error("ERR max number of clients reached")


def held_bytes(node):
    return sum(map(int, re.findall(rb" tot-mem=(\d+)", node.call("CLIENT", "LIST"))))


def test_a_flood_leaves_descriptors_for_the_log_snapshots_and_replicas(node, start_node):
    room = limit_descriptors(node, 200)
    with node.frozen():
        crowd = stall(node, encode("PING"), 400)
    replies = [client.read() for client in crowd]
    assert set(replies) == {"PONG", NO_ROOM}
    assert replies.count("PONG") < room
    assert node.pipeline([("SET", "k", "v"), ("SAVE",)]) == ["OK", "OK"]
    replica = start_node(replicaof=("localhost", node.port))
    sync(node, replica)
    assert replica.call("GET", "k") == b"v"
    assert "Too many open files" not in node.log()


def test_a_tls_client_beyond_maxclients_is_told_so(start_node, free_port, certificates):
    port = free_port()
    node = start_node(tls_port=port)
    node.call("CONFIG", "SET", "maxclients", 1)

    def is_told():
        try:
            return node.connect(port=port, tls=certificates.client.context()).read() == NO_ROOM
        except OSError:  # A slow machine may miss the short time that such a handshake has.
            return False

    wait_for(is_told)


def test_stalled_handshakes_give_up_the_sockets_that_replicas_need(node, start_node):
    node.call("CONFIG", "SET", "maxclients", 1)
    stall(node, b"\x16", 40)
    sync(node, start_node(replicaof=("localhost", node.port)))


def test_clients_that_stall_one_after_another_stay_within_the_limit_of_all(start_node):
    """Each holds less than an equal share at the time that it arrives."""
    node = start_node(maxmemory_clients="16mb")
    for place in range(1, 40):
        stall(node, start_of_request(12 * MEGABYTE // place))
    wait_for(lambda: node.info("stats")["evicted_clients"] > 0)
    wait_for(lambda: held_bytes(node) < 17 * MEGABYTE)
    assert node.call("SET", "k", b"v" * 100_000) == "OK"


def test_stalled_handshakes_count_and_go_before_a_larger_client(start_node):
    node = start_node(maxmemory_clients="8mb")
    client = node.connect()
    request = encode("SET", "k", b"v" * 500_000)
    client.send_bytes(request[:-1])
    wait_for(lambda: re.search(rb" qbuf=%d " % (len(request) - 1), node.call("CLIENT", "LIST")))
    stall(node, START_OF_LARGE_HELLO, 60)
    node.wait_for_log("maxmemory-clients")
    client.send_bytes(request[-1:])
    assert client.read() == "OK"


def test_one_reply_cannot_outgrow_the_limit_of_all(start_node):
    node = start_node(maxmemory_clients="8mb", client_output_buffer_limit=("normal", 0, 0, 0))
    node.call("SET", "k", b"v" * MEGABYTE)
    client = node.connect()
    client.send("MGET", *["k"] * 100_000)
    assert client.read_until_closed() == b""
    assert node.info("stats")["evicted_clients"] == 1


def test_the_start_of_a_request_does_not_keep_the_memory_of_the_one_before(node):
    client = node.connect()
    client.send_bytes(encode("EXISTS", b"k" * 20 * MEGABYTE) + b"*1")
    assert client.read() == 0
    wait_for(lambda: held_bytes(node) < MEGABYTE)


def test_timeout_closes_clients_that_stop_halfway(start_node):
    node = start_node()
    node.call("SET", "k", b"v" * MEGABYTE)
    for data in start_of_request(10), encode("GET", "k") * 100:
        stall(node, data)
    wait_for(lambda: node.info("clients")["connected_clients"] == 3)
    node.call("CONFIG", "SET", "timeout", 1)

    def is_alone():
        with node.connect() as asker:
            return len(asker.call("CLIENT", "LIST").splitlines()) == 1

    wait_for(is_alone)


def test_names_that_collide_under_the_published_hash_are_held_like_any_others(node):
    names = colliding_names(2000)
    pairs = [word for name in names for word in (name, 1)]
    commands = [("MSET", *pairs), ("HSET", "h", *pairs), ("SADD", "s", *names), ("ZADD", "z", *pairs[::-1])]
    assert node.pipeline([*commands, ("DBSIZE",)]) == ["OK", 2000, 2000, 2000, 2003]


@pytest.mark.parametrize(
    "command",
    [
        "PSUBSCRIBE a",
        "PUBSUB CHANNELS",
        "CONFIG GET a",
        "FUNCTION LIST LIBRARYNAME",
        "COMMAND LIST FILTERBY PATTERN",
        "KEYS",
        "SCAN 0 MATCH",
        "SSCAN set 0 MATCH",
        "HSCAN hash 0 MATCH",
        "ZSCAN zset 0 MATCH",
    ],
)
def test_a_pattern_has_a_limit(node, command):
    node.pipeline([("SADD", "set", "a"), ("HSET", "hash", "a", 1), ("ZADD", "zset", 1, "a")])
    assert node.call(*command.split(), "*" * 1025) == Error("ERR a pattern may have at most 1024 bytes")
    assert not isinstance(node.call(*command.split(), "*" * 1024), Error)


def wait_for_draft(node, size):
    draft = node.folder / "lapse-data/draft-snapshot"
    wait_for(lambda: draft.exists() and draft.stat().st_size >= size)
    return draft


def test_a_snapshot_goes_to_the_disk_as_it_is_written(start_node):
    node = start_node(faulty=True, appendonly="no")
    node.call("SETRANGE", "k", 20 * MEGABYTE, "v")
    node.call("SAVE")
    with node.disk.fault("holds_syncs"):
        node.call("BGSAVE")
        draft = wait_for_draft(node, 8 * MEGABYTE)
        node.disk.wait_for("held_calls")
        assert draft.stat().st_size < 9 * MEGABYTE


def test_writes_that_outrun_a_snapshot_wait_for_it(start_node):
    node = start_node(faulty=True, appendfsync="no", auto_aof_rewrite_percentage=0)
    node.call("SETRANGE", "k", 20 * MEGABYTE, "v")
    writer = node.connect()
    with node.disk.fault("holds_syncs"):
        node.call("BGSAVE")
        wait_for_draft(node, 8 * MEGABYTE)
        assert writer.call("SET", "burst", b"v" * 65 * MEGABYTE) == "OK"
        writer.send("SET", "next", "v")
        wait_for(lambda: b" qbuf=30 " in node.call("CLIENT", "LIST"), "the write to wait")
        assert node.call("EXISTS", "next") == 0
    assert writer.read() == "OK"


@pytest.mark.parametrize("lifetime", [(), ("EX", 1000)])
def test_randomkey_finds_one_live_key_among_many_that_are_due(start_node, lifetime):
    node = start_node(active_expire_strategy="off")
    node.pipeline([("SET", key, "v", "PX", 1) for key in range(100)] + [("SET", "last", "v", "PX", 1)])
    wait_for(lambda: node.call("GET", "last") is None)
    assert node.pipeline([("RANDOMKEY",), ("DBSIZE",)]) == [None, 100]  # It has not looked at any.
    node.call("SET", "live", "v", *lifetime)
    assert node.call("RANDOMKEY") == b"live"
