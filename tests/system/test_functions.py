"""FUNCTION and FCALL."""

from harness.group import NEVER_MS, is_silent
from harness.node import sync


def library(name, function="f", result=1):
    return f"""#!lua name={name}
               redis.register_function{{function_name='{function}', flags={{'no-writes'}},
                                        callback=function(keys, args) return {result} end}}"""


def test_functions_answer_as_redis_does(node, oracle):
    commands = [
        ("FUNCTION", "LOAD", library("a", result="{keys, args}")),
        ("FCALL_RO", "F", 1, "key", "argument"),
        ("FUNCTION", "LOAD", library("a")),
        ("FUNCTION", "LOAD", library("b")),
        ("FUNCTION", "LOAD", library("no-good")),
        ("FUNCTION", "LOAD", "return 1"),
        ("FUNCTION", "LOAD", "#!lua name=empty\nreturn 1"),
        ("FUNCTION", "LOAD", "REPLACE", "#!lua name=a\n("),
        ("FUNCTION", "LOAD", "#!other name=a\n"),
        ("FUNCTION", "LOAD", "#! name=a\n"),
        ("FCALL", "f", "x"),
        ("FUNCTION", "LIST", "WITHCODE"),
        ("FUNCTION", "LOAD", "REPLACE", library("a", result="redis.call('DEL', 'k')")),
        ("FLUSHALL",),
        ("FCALL", "f", 0),
        ("FUNCTION", "STATS"),
        ("FUNCTION", "DELETE", "a"),
        ("FUNCTION", "DELETE", "a"),
        ("FCALL", "f", 0),
    ]
    assert node.connect(3).pipeline(commands) == oracle.connect(3).pipeline(commands)


def test_a_dump_is_restored_whole_or_not_at_all(node):
    node.pipeline([("FUNCTION", "LOAD", library(name, name)) for name in "ab"])
    dump, listing = node.call("FUNCTION", "DUMP"), node.call("FUNCTION", "LIST", "WITHCODE")
    node.call("FUNCTION", "FLUSH")
    node.call("FUNCTION", "LOAD", library("c", "b"))
    assert "already exists" in str(node.call("FUNCTION", "RESTORE", dump, "REPLACE"))
    assert "checksum" in str(node.call("FUNCTION", "RESTORE", dump.replace(b"keys", b"kays"), "FLUSH"))
    assert len(node.call("FUNCTION", "LIST")) == 1
    assert node.call("FUNCTION", "RESTORE", dump, "FLUSH") == "OK"
    assert node.call("FUNCTION", "LIST", "WITHCODE") == listing


def test_libraries_survive_snapshots_crashes_and_failover(start_pair):
    pair = start_pair()
    pair.primary.call("FUNCTION", "LOAD", library("saved", "saved"))
    pair.primary.call("FUNCTION", "LOAD", library("gone", "gone"))
    assert pair.primary.call("SAVE") == "OK"
    pair.primary.call("FUNCTION", "LOAD", library("logged", "logged", 2))
    pair.primary.call("FUNCTION", "DELETE", "gone")
    pair.sync()
    assert pair.replica.call("FUNCTION", "FLUSH").code == "READONLY"
    pair.primary.crash_and_start()
    pair.replica.call("REPLICAOF", "NO", "ONE")
    for node in (pair.primary, pair.replica):
        assert [node.call("FCALL", name, 0) for name in ("saved", "logged")] == [1, 2]
        assert len(node.call("FUNCTION", "LIST")) == 2


def test_a_full_sync_replaces_the_libraries(start_node):
    primary, replica = start_node(), start_node()
    primary.call("FUNCTION", "LOAD", library("lib", result=1))
    replica.call("FUNCTION", "LOAD", library("lib", result=2))
    assert replica.call("FCALL", "f", 0) == 2
    replica.call("REPLICAOF", "localhost", primary.port)
    sync(primary, replica)
    assert replica.call("FCALL", "f", 0) == 1


def test_a_transaction_counts_as_its_function_is_when_it_runs(start_group):
    group = start_group(2, replica_ack_timeout=NEVER_MS)
    group.primary.call("FUNCTION", "LOAD", library("lib"))
    clients = [group.primary.connect() for _ in range(2)]
    for client in clients:
        assert client.pipeline([("MULTI",), ("FCALL", "f", 0)]) == ["OK", "QUEUED"]
    writing = "#!lua name=lib\nredis.register_function('f', function() return redis.call('INCR', 'k') end)"
    assert group.primary.call("FUNCTION", "LOAD", "REPLACE", writing) == b"lib"
    group.stall()
    clients[0].send("EXEC")
    assert is_silent(clients[0])
    group.resume()
    assert clients[0].read() == [1]
    group.primary.call("CONFIG", "SET", "maxmemory", 1)
    assert "OOM" in str(clients[1].call("EXEC"))
