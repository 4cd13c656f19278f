"""A first start beside the dump.rdb of a real server."""

import ast
import gzip
import struct
from pathlib import Path

import pytest

from harness import specimens, sync
from harness.data import wipe
from harness.specimens import describe

RECORDINGS = Path(__file__).parent / "formats" / "rdb"


def unchecked_file(*records):
    return b"REDIS0012" + b"".join(records) + b"\xff" + bytes(8)


def lay(node, content):
    """Stops the node, and leaves nothing but this file in its folder."""
    if node.process:
        node.stop()
    wipe(node.folder)
    (node.folder / "dump.rdb").write_bytes(content)


@pytest.mark.parametrize("name", sorted(path.stem for path in RECORDINGS.glob("*.rdb")))
def test_a_recorded_file_gives_what_its_server_held(node, name):
    lay(node, (RECORDINGS / f"{name}.rdb").read_bytes())
    node.start()
    keys = gzip.decompress((RECORDINGS / f"{name}.keys.gz").read_bytes())
    assert describe(node) == ast.literal_eval(keys.decode())


@pytest.mark.parametrize("appendonly", ["yes", "no"])
def test_an_import_is_durable_at_once_and_happens_once(start_node, start_oracle, appendonly):
    oracle, node = start_oracle(maxmemory_policy="allkeys-lfu"), start_node(appendonly=appendonly)
    specimens.populate(oracle)
    assert oracle.call("SAVE") == "OK"
    content, expected = (oracle.folder / "dump.rdb").read_bytes(), describe(oracle)
    lay(node, content)
    node.start()
    node.crash_and_start()
    assert "importing" not in node.log_of_this_run()
    assert describe(node) == expected
    assert node.call("FCALL", "echo", 0, "hello") == b"hello"
    assert (node.folder / "dump.rdb").read_bytes() == content


def test_later_writes_and_replicas_go_on_from_the_import(start_node):
    primary, replica = start_node(), start_node()
    lay(primary, unchecked_file(b"\x00\x01a\x011"))
    lay(replica, unchecked_file(b"\x00\x05stale\x011"))
    primary.start()
    replica.start(replicaof=("127.0.0.1", primary.port))
    sync(primary, replica)
    assert replica.call("KEYS", "*") == [b"a"]
    assert primary.call("INCR", "a") == 2
    primary.crash_and_start()
    assert primary.call("GET", "a") == b"2"


def test_what_is_due_is_left_out(node):
    long_ago = struct.pack("<Q", 1000)
    fields = b"\x18\x01h" + long_ago + b"\x02\x01\x01a\x011\x00\x01b\x012"
    lay(node, unchecked_file(b"\xfc" + long_ago + b"\x00\x03due\x01v", b"\x00\x04kept\x01v", fields))
    node.start()
    assert node.pipeline([("DBSIZE",), ("TTL", "kept"), ("HKEYS", "h")]) == [2, -1, [b"b"]]


def test_a_crash_or_a_full_disk_during_an_import_leaves_nothing_of_it(start_node):
    node = start_node(faulty=True)
    lay(node, unchecked_file(b"\x00\x03old\x01v"))
    with node.disk.fault("holds_syncs"):
        node.launch()
        node.disk.wait_for("held_calls")
        node.kill()
    with node.disk.fault("is_full"):
        assert "No space left" in node.refusal()
    (node.folder / "dump.rdb").write_bytes(unchecked_file(b"\x00\x03new\x01v"))
    node.start()
    assert node.call("KEYS", "*") == [b"new"]


def test_a_file_that_cannot_be_taken_whole_stops_the_start(node):
    good = b"\x00\x04good\x01v"
    lay(node, b"")
    for content, complaint in (
        (b"", "at byte 0: the data ends too soon"),
        (b"REDIS0015", "its version is newer"),
        (
            unchecked_file(good, b"\x07\x03a\nb\x00"),
            'key "a\\x0ab" of database 0 and RDB type 7: the value belongs',
        ),
        (unchecked_file(good, b"\x63\x01k\x00"), "RDB type 99: the value is of a type that lapse lacks"),
        (unchecked_file(good, b"\xf7"), "at byte 18: it holds a module's data"),
        (unchecked_file(b"\xfe\x10", good), 'raise "databases"'),
        (unchecked_file(good, good), "the key occurs twice"),
        (unchecked_file(good)[:-1] + b"\x01", "the checksum is wrong"),
        (unchecked_file(good, b"\xf5\x0e#!js name=lib\n"), 'the library "#!js name=lib" does not load'),
    ):
        (node.folder / "dump.rdb").write_bytes(content)
        assert complaint in node.refusal()
    (node.folder / "dump.rdb").unlink()
    node.start()
    assert node.call("DBSIZE") == 0


def test_a_snapshot_beside_the_log_of_redis_is_not_trusted(node):
    lay(node, unchecked_file(b"\x00\x01k\x01v"))
    (node.folder / "appendonlydir").mkdir()
    assert "appendonlydir holds Redis's data as a log" in node.refusal()
