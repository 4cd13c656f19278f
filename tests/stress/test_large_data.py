"""The largest value, the worst patterns and names, and snapshots under the heaviest writes."""

import hashlib
import random
import threading
from contextlib import contextmanager

from footprint import MEGABYTE, assert_stayed_under, megabytes
from harness import Error, encode, sync, wait_for
from harness.crowds import colliding_names

LARGEST = 512 * MEGABYTE


def digest_of(node, key):
    return hashlib.sha1(node.call("GET", key)).digest()


def test_the_largest_value_passes_through_replicas_the_log_and_a_snapshot(start_node):
    value = random.Random(1).randbytes(MEGABYTE - 1).ljust(MEGABYTE, b"v") * 512
    digest = hashlib.sha1(value).digest()
    options = {"auto_aof_rewrite_percentage": 0, "maxmemory_clients": "2gb"}
    primary = start_node(**options)
    early = start_node(replicaof=("localhost", primary.port), **options)
    sync(primary, early)
    assert primary.call("SET", "k", value) == "OK"
    assert primary.call("APPEND", "k", "v").code == "ERR"
    primary.pipeline([("SET", "next", b"v" * MEGABYTE)] * 4)  # The log's last 2 MB stay in memory.
    sync(primary, early)
    for each in primary, early:
        assert_stayed_under(each, 6 * 512)
        wait_for(lambda each=each: megabytes(each, "VmRSS") < 2 * 512, "the copies to be freed")
    assert digest_of(early, "k") == digest
    early.stop()
    primary.crash_and_start()
    assert digest_of(primary, "k") == digest
    assert primary.call("SAVE") == "OK"
    primary.restart()
    late = start_node(replicaof=("localhost", primary.port), **options)
    sync(primary, late)
    assert digest_of(late, "k") == digest
    for each in primary, late:
        assert_stayed_under(each, 6 * 512)


def test_a_larger_value_is_refused_before_it_is_sent(node):
    client = node.connect()
    client.send_bytes(b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$%d\r\n" % (LARGEST + 1))
    assert client.read() == Error("ERR Protocol error: invalid bulk length")


def test_the_worst_patterns_meet_a_huge_name(node):
    name = b"a" * 20 * MEGABYTE
    patterns = [b"*" + run + b"b*" for run in (b"a" * 1000, b"?" * 1000, b"[a]" * 330, b"a*" * 500)]
    node.pipeline([("SET", name, "v"), ("SADD", "set", name)])
    subscriber, stranger = node.connect(), node.connect()
    node.call("ACL", "SETUSER", "u", "on", "nopass", "+@all", *(b"~" + each for each in patterns))
    stranger.call("AUTH", "u", "any")
    assert stranger.call("GET", name).code == "NOPERM"
    for pattern in patterns:
        subscriber.call("PSUBSCRIBE", pattern)
        assert node.call("KEYS", pattern) == []
        assert node.call("SCAN", 0, "MATCH", pattern) == [b"0", []]
        assert node.call("SSCAN", "set", 0, "MATCH", pattern) == [b"0", []]
        assert node.call("CONFIG", "GET", pattern) == []
    assert node.call("PUBLISH", name, "m") == 0


def test_a_million_names_that_collide_under_the_published_hash(node):
    names = colliding_names(1_000_000)
    pairs = [word for name in names for word in (name, 1)]
    commands = [("MSET", *pairs), ("HSET", "h", *pairs), ("SADD", "s", *names), ("ZADD", "z", *pairs[::-1])]
    assert node.pipeline(commands) == ["OK", *[len(names)] * 3]
    assert_stayed_under(node, 1024)


@contextmanager
def written_to(node, commands, rest_s):
    """Repeats the commands for the length of a with block."""
    done = threading.Event()
    client = node.connect()
    requests = b"".join(encode(*command) for command in commands)

    def write():
        while not done.wait(rest_s):
            client.send_bytes(requests)
            for _ in commands:
                client.read()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()


def burst(size_megabytes):
    """It writes to database 0, which a snapshot passes first, so all of it has to wait for that snapshot."""
    script = """local value = string.rep(string.rep('v', 1024), 1024)
                for i = 1, ARGV[1] do redis.call('SET', 'k', value) end"""
    return "EVAL", script, 0, size_megabytes


def fill(node, count):
    node.pipeline([("SETRANGE", f"base:{number}", MEGABYTE - 1, "v") for number in range(count)])


def test_a_snapshot_ends_under_writes_that_saturate_the_disk(start_node):
    node = start_node(auto_aof_rewrite_percentage=0)
    node.call("SELECT", 1)
    fill(node, 500)
    before = node.info("replication")["master_repl_offset"]
    with written_to(node, [burst(4)] * 5, 0):
        assert node.call("SAVE") == "OK"
    written_megabytes = (node.info("replication")["master_repl_offset"] - before) // MEGABYTE
    print(f"written meanwhile: {written_megabytes} MB")
    assert written_megabytes < 8 * 500
    assert_stayed_under(node, 1024)


def test_a_full_sync_ends_though_bursts_overrun_it_again_and_again(start_node):
    node = start_node(appendonly="no", replica_acks=0, repl_backlog_size="1mb")
    node.call("SELECT", 1)
    fill(node, 1000)
    with written_to(node, [burst(80)], 0.7):
        replica = start_node(replicaof=("localhost", node.port), appendonly="no")
        replica.wait_for_log("finished the full sync")
    assert "could not keep up" in node.log()
