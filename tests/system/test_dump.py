"""DUMP and RESTORE, with a real Redis at the other end. LAPSE_ORACLE chooses which."""

import struct

import pytest

from harness import Error, specimens
from harness.specimens import FAR_MS, describe_value


def sealed(body, version=9):
    body += struct.pack("<H", version)
    crc = 0
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x95AC9329AC4BC9B5 if crc & 1 else 0)
    return body + struct.pack("<Q", crc)


def test_values_go_from_redis_to_lapse_and_its_replica_and_back(start_pair, start_oracle):
    pair, oracle = start_pair(), start_oracle()
    specimens.populate(oracle)
    keys = oracle.call("KEYS", "*")
    for key in keys:
        assert pair.primary.call("RESTORE", key, 0, oracle.call("DUMP", key)) == "OK", key
    pair.sync()
    for key in keys:
        expected = describe_value(oracle, key)
        assert describe_value(pair.primary, key) == describe_value(pair.replica, key) == expected, key
        if not key.startswith(b"timed:"):
            assert oracle.call("RESTORE", key, 0, pair.replica.call("DUMP", key), "REPLACE") == "OK", key
            assert describe_value(oracle, key) == expected, key


def test_field_deadlines_are_kept_in_the_encoding_of_redis_7_4(node):
    node.pipeline([("HSET", "h", "a", 1, "b", 2), ("HPEXPIREAT", "h", FAR_MS, "FIELDS", 1, "a")])
    payload = node.call("DUMP", "h")
    assert payload == sealed(b"\x18" + struct.pack("<Q", FAR_MS) + b"\x02\x01\x01a\x011\x00\x01b\x012", 12)
    assert node.call("RESTORE", "copy", 0, payload) == "OK"
    assert node.call("HPEXPIRETIME", "copy", "FIELDS", 2, "a", "b") == [FAR_MS, -1]


def test_fields_that_are_due_do_not_come_back(node):
    due = b"\x18" + struct.pack("<Q", 1000)
    assert node.call("RESTORE", "some", 0, sealed(due + b"\x02\x01\x01a\x011\x00\x01b\x012", 12)) == "OK"
    assert node.call("RESTORE", "all", 0, sealed(due + b"\x01\x01\x01a\x011", 12)) == "OK"
    assert (node.call("HGETALL", "some"), node.call("EXISTS", "all")) == ([b"b", b"2"], 0)


BAD_BODIES = {
    "nothing": b"",
    "an empty list": b"\x01\x00",
    "a member twice": b"\x02\x02\x011\xc0\x01",
    "a field twice": b"\x04\x02\x01a\x01b\x01a\x01c",
    "a scored member twice": b"\x05\x02" + (b"\x01a" + bytes(8)) * 2,
    "a score that is no number": b"\x05\x01\x01a" + struct.pack("<d", float("nan")),
    "a count that nothing backs": b"\x01\x81" + b"\xff" * 8 + b"\x01a",
    "a size that nothing backs": b"\x00\xc3\x02\x80\x7f\xff\xff\xff\x00a",
    "a module's value": b"\x07\x00",
    "bytes left over": b"\x00\x01ab",
    "Valkey's type in Redis's version": b"\x16\x01\x01a\x01b" + b"\xff" * 8,
}


def test_a_bad_payload_changes_nothing(node):
    node.call("SET", "key", "old")
    changes = node.info("persistence")["rdb_changes_since_last_save"]
    for what, body in BAD_BODIES.items():
        assert node.call("RESTORE", "key", 0, sealed(body), "REPLACE") == Error("ERR Bad data format"), what
    for payload in (b"", sealed(b"\x00\x01a", 15), sealed(b"\x00\x01a").replace(b"a", b"b", 1)):
        assert "version or checksum" in node.call("RESTORE", "key", 0, payload, "REPLACE").text
    assert node.call("GET", "key") == b"old"
    assert node.info("persistence")["rdb_changes_since_last_save"] == changes


@pytest.mark.parametrize("policy", ["allkeys-lru", "allkeys-lfu"])
def test_the_options_of_restore_act_as_in_redis(start_node, start_oracle, policy):
    payload = sealed(b"\x00\x01v")
    commands = [("DUMP", "key"), ("RESTORE", "key", 0, payload), ("RESTORE", "key", "x", "bad")]
    for ttl, *options in (
        *[(-1,), ("x",), (0, "FREQ"), (0, "FREQ", 256), (0, "IDLETIME", -1), (0, "IDLETIME", "x")],
        *[(0, "FREQ", 1, "IDLETIME", 1), (FAR_MS, "ABSTTL"), (1, "ABSTTL"), (0, "ABSTTL"), (0, "FREQ", 99)],
    ):
        commands += [("RESTORE", "key", ttl, payload, "REPLACE", *options), ("PEXPIRETIME", "key")]
    settings = {"maxmemory_policy": policy, "lfu_decay_time": 0}
    node = start_node(**settings)
    assert node.pipeline(commands) == start_oracle(**settings).pipeline(commands)
    if policy == "allkeys-lfu":
        assert node.call("OBJECT", "FREQ", "key") == 99
    else:
        assert node.call("RESTORE", "idle", 500_000, payload, "IDLETIME", 1000) == "OK"
        assert 1000 <= node.call("OBJECT", "IDLETIME", "idle") < 1100
        assert 400 < node.call("TTL", "idle") <= 500


def test_restore_is_one_event_and_wakes_a_blocked_pop(start_node):
    node = start_node(notify_keyspace_events="KA")
    listener, waiter = node.connect(), node.connect()
    listener.call("SUBSCRIBE", "__keyspace@0__:list")
    waiter.send("BLPOP", "list", 0)
    assert node.call("RESTORE", "list", FAR_MS, sealed(b"\x01\x02\x01a\x01b"), "ABSTTL") == "OK"
    assert waiter.read() == [b"list", b"a"]
    assert [listener.read()[2] for _ in range(2)] == [b"restore", b"lpop"]


def test_a_stream_keeps_the_counters_behind_its_lag(node, start_oracle):
    def counters(server):
        stream = specimens.as_dict(server.call("XINFO", "STREAM", "stream"))
        groups = server.call("XINFO", "GROUPS", "stream")
        return stream[b"entries-added"], stream[b"max-deleted-entry-id"], groups

    oracle = start_oracle()
    oracle.pipeline(specimens.stream_commands())
    expected = counters(oracle)
    assert node.call("RESTORE", "stream", 0, oracle.call("DUMP", "stream")) == "OK"
    assert oracle.call("RESTORE", "stream", 0, node.call("DUMP", "stream"), "REPLACE") == "OK"
    assert counters(node) == counters(oracle) == expected


def test_an_entry_that_redis_8_8_released_stays_pending(node):
    entry_id = struct.pack(">QQ", 5, 1)
    group = b"\x01g\x05\x01\x01" + b"\x01" + entry_id + bytes(8) + b"\x03" + b"\x00" + b"\x01" + entry_id
    stream = b"\x1b\x00\x00" + b"\x05\x01\x00\x00\x05\x01\x01" + b"\x01" + group + bytes(5)
    assert node.call("RESTORE", "s", 0, sealed(stream, 14)) == "OK"
    [(pending_id, consumer, _, deliveries)] = node.call("XPENDING", "s", "g", "-", "+", 9)
    assert (pending_id, consumer, deliveries) == (b"5-1", b"", 3)


def test_an_element_ends_in_the_shortest_form_of_its_size(node):
    node.call("XADD", "s", "1-1", "a", "x" * 16378)
    assert b"x\x7f\xff" in node.call("DUMP", "s")


def test_damage_under_a_right_checksum_is_refused_or_gives_a_usable_value(node):
    node.pipeline([("XADD", "s", f"{i}-1", f"name{i // 3}", i) for i in (1, 2, 3)])
    node.call("XGROUP", "CREATE", "s", "g", 0)
    node.pipeline([("XREADGROUP", "GROUP", "g", name, "COUNT", 1, "STREAMS", "s", ">") for name in "bc"])
    body = node.call("DUMP", "s")[:-10]
    uses = [("XINFO", "STREAM", "k", "FULL"), ("XAUTOCLAIM", "k", "g", "d", 0, 0), ("DUMP", "k")]
    outcomes = set()
    for at in range(1, len(body)):
        for mask in (0x01, 0x80):
            payload = sealed(body[:at] + bytes([body[at] ^ mask]) + body[at + 1 :], 10)
            outcome, *_, again = node.pipeline([("RESTORE", "k", 0, payload, "REPLACE"), *uses])
            outcomes.add(outcome if outcome == "OK" else outcome.text)
            assert outcome != "OK" or node.call("RESTORE", "k", 0, again, "REPLACE") == "OK"
    assert outcomes == {"OK", "ERR Bad data format"}
