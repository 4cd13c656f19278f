"""Hash fields expire as keys do: the primary deletes, and every node hides."""

import pytest

from harness import NULL_ARRAY, Error, wait_for
from harness.deadlines import BRIEF_MS, LONG_MS, act_before_deadline, outlive, unix_ms

# Packed, and a table with more due fields than one step deletes.
either_size = pytest.mark.parametrize("count", [3, 1000])


def give(node, key, count, ttl_ms=BRIEF_MS):
    pairs = (word for i in range(count) for word in (i, 50))
    assert node.call("HSETEX", key, "PX", ttl_ms, "FIELDS", count, *pairs) == 1


def listen(node):
    node.call("CONFIG", "SET", "notify-keyspace-events", "KA")
    listener = node.connect()
    listener.call("SUBSCRIBE", "__keyspace@0__:hash")
    return lambda count: [listener.read()[2].decode() for _ in range(count)]


def expired_fields(node):
    return node.info("stats")["expired_subkeys"]


@pytest.fixture
def idle_pair(start_pair):
    """Its primary deletes a field only when a command meets it there."""
    return start_pair(primary={"active_expire_strategy": "off"})


def test_each_field_gets_its_own_answer(node):
    deadline_ms = (unix_ms() + LONG_MS) // 1000 * 1000 + 1
    for command, expected in [
        ("HEXPIRE h 100 FIELDS 1 a", [-2]),
        ("HSET h a 1 b 2 c 3", 3),
        (f"HPEXPIREAT h {deadline_ms} FIELDS 2 a z", [1, -2]),
        (f"HPEXPIREAT h {deadline_ms} GT FIELDS 2 a b", [0, 0]),
        (f"HPEXPIREAT h {deadline_ms} XX FIELDS 2 a b", [1, 0]),
        (f"HPEXPIREAT h {deadline_ms} LT FIELDS 2 a b", [0, 1]),
        ("HEXPIRE h 0 NX FIELDS 2 a c", [0, 2]),
        ("HINCRBY h a 1", 2),
        ("HSETEX h KEEPTTL FIELDS 1 a 5", 1),
        ("HSET h b 6", 0),
        ("HPEXPIRETIME h FIELDS 3 a b c", [deadline_ms, -1, -2]),
        ("HEXPIRETIME h FIELDS 1 a", [deadline_ms // 1000 + 1]),
        ("HPERSIST h FIELDS 3 a b c", [1, -1, -2]),
        ("HSETEX h FNX FIELDS 2 a 0 c 0", 0),
        ("HSETEX h FXX FIELDS 2 a 0 c 0", 0),
        (f"HGETEX h PXAT {deadline_ms} FIELDS 2 b c", [b"6", None]),
        ("HPEXPIRETIME h FIELDS 1 b", [deadline_ms]),
        ("HGETEX h PERSIST FIELDS 1 b", [b"6"]),
        ("HTTL h FIELDS 1 b", [-1]),
        ("HGETDEL h FIELDS 3 a a b", [b"5", None, b"6"]),
        ("EXISTS h", 0),
    ]:
        assert node.call(*command.split()) == expected, command


def test_bad_arguments_change_nothing(node):
    node.call("HSET", "h", "a", 1)
    for command, reason in [
        ("HEXPIRE h -1 FIELDS 1 a", "invalid expire time, must be >= 0"),
        (f"HPEXPIREAT h {2**46} FIELDS 1 a", "invalid expire time in 'hpexpireat' command"),
        ("HEXPIRE h 0 FIELDS 2 a", "wrong number of arguments"),
        ("HEXPIRE h 0 NX LT FIELDS 1 a", "Multiple condition flags specified"),
        ("HGETDEL h FIELDS 1 a b", "The `numfields` parameter must match the number of arguments"),
        ("HGETEX h FIELDS 1 a EX", "missing expire time"),
        (f"HSETEX h FIELDS {2**63 - 1} a 2", "invalid number of fields"),
        ("HSETEX h FIELDS 1 a 2 b", "unknown argument: b"),
    ]:
        assert node.call(*command.split()) == Error(f"ERR {reason}"), command
    assert node.pipeline([("HGETALL", "h"), ("HTTL", "h", "FIELDS", 1, "a")]) == [[b"a", b"1"], [-1]]


@either_size
@pytest.mark.parametrize("strategy", ["deadline", "sample"])
def test_unread_fields_go_and_are_counted_on_every_node(start_pair, strategy, count):
    pair = start_pair(active_expire_strategy=strategy)
    pair.primary.call("HSETEX", "partly", "PX", LONG_MS, "FIELDS", 1, "stays", 1)
    give(pair.primary, "partly", count)
    give(pair.primary, "wholly", count)
    for node in (pair.primary, pair.replica):
        wait_for(lambda node=node: expired_fields(node) == 2 * count, "the fields to expire")
        info = node.info()
        assert (info["db0"]["keys"], info["db0"]["subexpiry"], info["expired_keys"]) == (1, 1, 0)


def test_every_node_announces_the_expiry_and_then_the_empty_hash(pair):
    listeners = [listen(node) for node in (pair.primary, pair.replica)]
    give(pair.primary, "hash", 3)
    for events in listeners:
        assert events(4) == ["hset", "hexpire", "hexpired", "del"]


def test_a_deadline_in_the_past_is_an_expiry(pair):
    listeners = [listen(node) for node in (pair.primary, pair.replica)]
    pair.primary.call("HSET", "hash", "a", 1, "b", 2)
    assert pair.primary.call("HEXPIREAT", "hash", 1, "FIELDS", 2, "a", "b") == [2, 2]
    assert pair.primary.call("HSETEX", "hash", "EXAT", 1, "FIELDS", 1, "a", 1) == 1
    for events in listeners:
        assert events(6) == ["hset", "hexpired", "del"] * 2
    assert expired_fields(pair.primary) == expired_fields(pair.replica) == 3


@either_size
def test_a_replica_hides_due_fields_and_keeps_them(idle_pair, count):
    primary, replica = idle_pair.primary, idle_pair.replica
    for key in ("partly", "plain"):
        primary.call("HSET", key, "stays", 1)
    give(primary, "partly", count)
    give(primary, "wholly", count)
    idle_pair.sync()
    outlive(BRIEF_MS)
    for command in [
        "HGET {} 1",
        "HMGET {} 1 stays",
        "HEXISTS {} 1",
        "HSTRLEN {} 1",
        "HLEN {}",
        "HKEYS {}",
        "HVALS {}",
        "HGETALL {}",
        "HSCAN {} 0 COUNT 5000",
        "HRANDFIELD {}",
        "HRANDFIELD {} 5",
        "HRANDFIELD {} -5",
        "HPTTL {} FIELDS 1 1",
        "EXISTS {}",
        "TYPE {}",
        "TTL {}",
        "GET {}",
    ]:
        partly, plain, wholly, absent = (
            replica.call(*command.format(key).split()) for key in ("partly", "plain", "wholly", "absent")
        )
        assert (partly, wholly) == (plain, absent), command
    assert sorted(replica.call("KEYS", "*")) == [b"partly", b"plain"]
    assert b"wholly" not in {replica.call("RANDOMKEY") for _ in range(30)}
    assert (replica.call("DBSIZE"), expired_fields(replica)) == (3, 0)


def test_a_read_on_the_primary_leads_to_the_deletion_of_what_is_due(idle_pair):
    idle_pair.primary.call("HSET", "hash", "stays", 1)
    give(idle_pair.primary, "hash", 3)
    outlive(BRIEF_MS)
    assert idle_pair.primary.call("HGET", "hash", 1) is None
    wait_for(lambda: expired_fields(idle_pair.replica) == 3, "the fields to expire")
    assert idle_pair.replica.info("keyspace")["db0"]["subexpiry"] == 0


@either_size
def test_a_write_to_a_due_field_starts_from_nothing(idle_pair, count):
    primary = idle_pair.primary
    writes = [
        ("HINCRBY {} 1 3", 3, b"3"),
        ("HINCRBYFLOAT {} 1 3", b"3", b"3"),
        ("HSET {} 1 new", 1, b"new"),
        ("HSETNX {} 1 new", 1, b"new"),
        ("HSETEX {} KEEPTTL FIELDS 1 1 new", 1, b"new"),
        ("HSETEX {} FXX FIELDS 1 1 new", 0, None),
        ("HPERSIST {} FIELDS 1 1", [-2], None),
        ("HEXPIRE {} 100 FIELDS 1 1", [-2], None),
        ("HGETEX {} PERSIST FIELDS 1 1", [None], None),
        ("HDEL {} 1", 0, None),
    ]
    for key in range(len(writes)):
        primary.call("HSET", key, "stays", 1)
        give(primary, key, count)
    outlive(BRIEF_MS)
    for key, (command, reply, value) in enumerate(writes):
        assert primary.call(*command.format(key).split()) == reply, command
        idle_pair.sync()
        for node in (primary, idle_pair.replica):
            assert node.call("HGET", key, 1) == value, command
            assert node.call("HTTL", key, "FIELDS", 1, 1) == [-1 if value else -2], command


@either_size
def test_a_hash_whose_fields_are_all_due_is_absent_to_writes(idle_pair, count):
    primary = idle_pair.primary
    for key in ("renamed", "replaced"):
        give(primary, key, count)
        primary.call("PEXPIRE", key, LONG_MS)
    outlive(BRIEF_MS)
    assert primary.call("RENAME", "renamed", "other") == Error("ERR no such key")
    assert primary.call("INCR", "replaced") == 1
    assert primary.call("TTL", "replaced") == -1


@either_size
def test_deadlines_follow_the_hash_to_other_names_and_nodes(node, start_node, count):
    give(node, "hash", count, LONG_MS)
    deadlines = node.call("HPEXPIRETIME", "hash", "FIELDS", 2, 0, 2)
    node.pipeline([("RENAME", "hash", "renamed"), ("COPY", "renamed", "copy"), ("MOVE", "copy", 1)])
    replica = start_node(replicaof=("127.0.0.1", node.port))
    wait_for(lambda: replica.call("DBSIZE") == 1, "the copy")
    for db, key in enumerate(["renamed", "copy"]):
        assert replica.pipeline([("SELECT", db), ("HPEXPIRETIME", key, "FIELDS", 2, 0, 2)])[1] == deadlines


def test_a_field_that_falls_due_aborts_a_watcher_before_any_removal(idle_pair):
    watcher = idle_pair.replica.connect()
    idle_pair.primary.call("HSET", "hash", "stays", 1)

    def watch(ttl_ms):
        give(idle_pair.primary, "hash", 1, ttl_ms)
        idle_pair.sync()
        return watcher.pipeline([("UNWATCH",), ("WATCH", "hash"), ("HLEN", "hash")])[-1] == 2

    outlive(act_before_deadline(watch))
    assert watcher.pipeline([("MULTI",), ("EXEC",)])[-1] is NULL_ARRAY


def test_the_removal_of_a_field_that_was_due_already_aborts_no_watcher(idle_pair):
    idle_pair.primary.call("HSET", "hash", "stays", 1)
    give(idle_pair.primary, "hash", 3)
    idle_pair.sync()
    outlive(BRIEF_MS)
    watcher = idle_pair.replica.connect()
    watcher.call("WATCH", "hash")
    idle_pair.primary.call("HLEN", "hash")
    wait_for(lambda: expired_fields(idle_pair.replica) == 3, "the fields to expire")
    assert watcher.pipeline([("MULTI",), ("EXEC",)])[-1] == []
