"""How a primary expires keys, and that its replica ends up the same."""

import random

import pytest

from harness import NULL_ARRAY, Error, wait_for
from harness.deadlines import (
    BRIEF_MS,
    LONG_MS,
    ExpiredEvents,
    act_before_deadline,
    counting_down,
    outlive,
    steady_ms,
    unix_ms,
)

INT64_MAX = 2**63 - 1


@pytest.fixture
def lazy_node(start_node):
    return start_node(active_expire_strategy="off")


@pytest.fixture
def lazy_pair(start_pair):
    return start_pair(active_expire_strategy="off")


def fill(node, prefix, count, *options):
    assert node.pipeline(("SET", f"{prefix}:{i}", "x", *options) for i in range(count)) == ["OK"] * count


def wait_for_size(node, size):
    """DBSIZE meets no key, so it leaves the deleting to active expiry."""
    wait_for(lambda: node.call("DBSIZE") == size, f"DBSIZE to be {size}")


def key_counts(node):
    database = node.info("keyspace")["db0"]
    return database["keys"], database["expires"]


@pytest.mark.parametrize("strategy", ["deadline", "sample"])
def test_active_expiry_deletes_unread_keys_in_every_database(start_pair, strategy):
    pair = start_pair(active_expire_strategy=strategy)
    for database in (15, 7, 0):
        pair.primary.call("SELECT", database)
        fill(pair.primary, "brief", 300, "PX", BRIEF_MS)
    pair.primary.call("SET", "lasting", "x")
    wait_for(lambda: pair.primary.info("stats")["expired_keys"] == 900, "900 expiries")
    pair.sync()
    for node in (pair.primary, pair.replica):
        assert list(node.info("keyspace")) == ["db0"]
        assert key_counts(node) == (1, 0)


def test_default_strategy_finds_a_few_due_keys_among_many_and_in_order(node):
    assert node.call("CONFIG", "GET", "active-expire-strategy")[1] == b"deadline"
    events = ExpiredEvents(node)
    fill(node, "distant", 20_000, "PX", LONG_MS)
    node.pipeline(
        [("MULTI",), ("SET", "second", "x", "PX", 400), ("SET", "first", "x", "PX", 100), ("EXEC",)]
    )
    first, second = events.next_key(), events.next_key()
    assert {first, second} == {b"first", b"second"}
    # Only a node that was held up until both were due may take them in either order.
    assert first == b"first" or node.info()["expiry_lag_max_ms"] >= 300
    assert node.call("DBSIZE") == 20_000


def test_sampling_leaves_a_few_due_keys_among_many_for_later(start_node):
    node = start_node(active_expire_strategy="sample", hz=1)
    fill(node, "distant", 20_000, "PX", LONG_MS)
    fill(node, "brief", 200, "PX", BRIEF_MS)
    outlive(BRIEF_MS + 300)
    assert node.call("DBSIZE") > 20_100


def test_with_active_expiry_off_a_due_key_stays_until_it_is_met(lazy_node):
    events = ExpiredEvents(lazy_node)
    lazy_node.call("SET", "key", "x", "PX", BRIEF_MS)
    outlive(BRIEF_MS + 300)
    assert (lazy_node.call("DBSIZE"), lazy_node.info("stats")["expired_keys"]) == (1, 0)
    assert lazy_node.call("GET", "key") is None
    assert (lazy_node.call("DBSIZE"), lazy_node.info("stats")["expired_keys"]) == (0, 1)
    assert events.next_key() == b"key"


@pytest.mark.parametrize("strategy", ["deadline", "sample"])
def test_switching_active_expiry_on_clears_what_is_overdue(lazy_node, strategy):
    fill(lazy_node, "brief", 100, "PX", BRIEF_MS)
    outlive(BRIEF_MS)
    assert lazy_node.call("CONFIG", "SET", "active-expire-strategy", strategy) == "OK"
    wait_for_size(lazy_node, 0)


def test_an_earlier_deadline_wakes_a_node_that_waits_for_a_later_one(node):
    events = ExpiredEvents(node)
    node.call("SET", "distant", "x", "PX", LONG_MS)
    for number in range(6):  # New connections reach every loop.
        node.connect().call("SET", number, "x", "PX", 5)
        assert events.next_key() == b"%d" % number


def test_no_key_is_announced_before_its_deadline(node):
    events = ExpiredEvents(node)
    ttls_ms = random.Random(1).sample(range(1, 400), 100)
    start_ms = steady_ms()
    node.pipeline(("SET", ttl_ms, "x", "PX", ttl_ms) for ttl_ms in ttls_ms)
    for _ in ttls_ms:
        ttl_ms = int(events.next_key())
        assert steady_ms() - start_ms >= ttl_ms - 1


def test_a_mass_expiry_is_worked_off_on_both_nodes(pair):
    count = 30_000
    replies = pair.primary.pipeline(
        [("MULTI",), *(("SET", i, "x", "PX", BRIEF_MS) for i in range(count)), ("EXEC",)]
    )
    assert replies[-1] == ["OK"] * count
    wait_for_size(pair.primary, 0)
    pair.sync()
    assert pair.replica.call("DBSIZE") == 0
    assert [node.info("stats")["expired_keys"] for node in (pair.primary, pair.replica)] == [count, count]


@pytest.mark.parametrize(("command", "reply"), [(["RANDOMKEY"], None), (["KEYS", "*"], [])])
def test_one_scan_does_not_work_off_a_mass_expiry(lazy_node, command, reply):
    lazy_node.call("SET", "later", "x", "PX", LONG_MS)
    fill(lazy_node, "brief" * 40, 2000, "PX", BRIEF_MS)
    lazy_node.call("DEL", "later")  # Or RANDOMKEY would know, without a scan, that every key is due.
    outlive(BRIEF_MS)
    assert lazy_node.call(*command) == reply
    assert 1000 < lazy_node.call("DBSIZE") < 2000


def test_readers_that_meet_a_due_key_together_expire_it_once(lazy_node):
    fill(lazy_node, "brief", 200, "PX", BRIEF_MS)
    outlive(BRIEF_MS)
    readers = [lazy_node.connect() for _ in range(6)]
    for number in range(200):
        for reader in readers:
            reader.send("GET", f"brief:{number}")
    assert all(reader.read() is None for reader in readers for _ in range(200))
    assert (lazy_node.call("DBSIZE"), lazy_node.info("stats")["expired_keys"]) == (0, 200)


def test_info_reports_how_late_keys_were_deleted(lazy_node):
    assert lazy_node.info()["expiry_lag_max_ms"] == 0
    start_ms = steady_ms()
    lazy_node.call("SET", "key", "x", "PX", BRIEF_MS)
    outlive(BRIEF_MS + 400)
    assert lazy_node.call("GET", "key") is None
    most_ms = steady_ms() - start_ms
    info = lazy_node.info()
    for figure in ("p50", "p99", "max"):
        # The histogram rounds a percentile to its bucket.
        assert 400 * 0.85 <= info[f"expiry_lag_{figure}_ms"] <= most_ms * 1.15
    lazy_node.call("CONFIG", "RESETSTAT")
    assert lazy_node.info()["expiry_lag_max_ms"] == 0


def test_info_reports_the_mean_ttl(node):
    fill(node, "shorter", 50, "PX", LONG_MS)
    fill(node, "longer", 50, "PX", 3 * LONG_MS)
    fill(node, "lasting", 50)
    assert key_counts(node) == (150, 100)
    wait_for(lambda: 1.5 * LONG_MS < node.info("keyspace")["db0"]["avg_ttl"] < 2.5 * LONG_MS, "avg_ttl")


def test_a_write_to_a_due_key_starts_from_nothing(lazy_pair):
    # Each key holds 88 when it falls due. A row is the command, its reply and the value left.
    writes = [
        (("INCRBY", "a", 1), 1, b"1"),
        (("APPEND", "b", "z"), 1, b"z"),
        (("SETRANGE", "c", 0, "z"), 1, b"z"),
        (("SET", "d", "z", "KEEPTTL"), "OK", b"z"),
        (("SET", "e", "z", "NX", "GET"), None, b"z"),
        (("MSETNX", "f", "z"), 1, b"z"),
        (("SET", "g", "z", "XX"), None, None),
        (("PERSIST", "h"), 0, None),
        (("EXPIRE", "i", 500), 0, None),
        (("GETEX", "j", "PERSIST"), None, None),
        (("DEL", "k"), 0, None),
        (("RENAME", "l", "other"), Error("ERR no such key"), None),
        (("COPY", "m", "other"), 0, None),
        (("MOVE", "n", 1), 0, None),
    ]
    lazy_pair.primary.pipeline(("SET", command[1], 88, "PX", BRIEF_MS) for command, _, _ in writes)
    outlive(BRIEF_MS)
    for command, reply, _ in writes:
        assert lazy_pair.primary.call(*command) == reply, command
    lazy_pair.sync()
    for node in (lazy_pair.primary, lazy_pair.replica):
        assert [node.call("GET", command[1]) for command, _, _ in writes] == [left for _, _, left in writes]
        assert key_counts(node) == (6, 0)
        assert node.info("stats")["expired_keys"] == len(writes)


def test_a_deadline_that_was_changed_or_lifted_leaves_no_trace(pair):
    pair.primary.pipeline(
        [
            ("MULTI",),
            *(("SET", key, "old", "PX", BRIEF_MS) for key in ("renewed", "lifted", "reborn", "replaced")),
            ("PEXPIRE", "renewed", LONG_MS),
            ("PERSIST", "lifted"),
            ("DEL", "reborn"),
            ("SET", "reborn", "new"),
            ("SET", "replaced", "new"),
            ("SET", "shortened", "old", "PX", LONG_MS),
            ("PEXPIRE", "shortened", 2 * BRIEF_MS),
            ("EXEC",),
        ]
    )
    wait_for_size(pair.primary, 4)
    pair.sync()
    for node in (pair.primary, pair.replica):
        values = node.call("MGET", "renewed", "lifted", "reborn", "replaced", "shortened")
        assert values == [b"old", b"old", b"new", b"new", None]
        assert key_counts(node) == (4, 1)


def test_a_deadline_goes_where_its_value_goes(pair):
    with counting_down() as countdown:
        pair.primary.pipeline(
            [
                ("MULTI",),
                ("SET", "source", "x", "PX", LONG_MS),
                *(("SET", key, "y", "PX", BRIEF_MS) for key in ("renamed", "overwritten", "moved")),
                ("RENAME", "source", "renamed"),
                ("SET", "lasting", "z"),
                ("RENAME", "lasting", "overwritten"),
                ("COPY", "renamed", "copied"),
                ("MOVE", "copied", 1),
                ("MOVE", "moved", 1),
                ("SWAPDB", 1, 2),
                ("EXEC",),
            ]
        )
    wait_for(lambda: pair.primary.info("stats")["expired_keys"] == 1, "the moved key to expire")
    pair.sync()
    for node in (pair.primary, pair.replica):
        countdown.check(node, "renamed")
        assert (node.call("GET", "overwritten"), node.call("PTTL", "overwritten")) == (b"z", -1)
        node.call("SELECT", 2)
        countdown.check(node, "copied")
        assert node.call("DBSIZE") == 1


@pytest.mark.parametrize(
    "command",
    [
        ("PEXPIREAT", "key", 1),
        ("EXPIREAT", "key", -1),
        ("EXPIRE", "key", 0),
        ("PEXPIRE", "key", -5000),
        ("GETEX", "key", "PXAT", 1),
        ("SET", "key", "y", "EXAT", 1),
    ],
    ids=lambda command: command[0],
)
def test_a_deadline_in_the_past_is_an_expiry_on_both_nodes(lazy_pair, command):
    nodes = (lazy_pair.primary, lazy_pair.replica)
    subscribers = [ExpiredEvents(node) for node in nodes]
    lazy_pair.primary.call("SET", "key", "x")
    assert lazy_pair.primary.call(*command) in (1, b"x", "OK")
    lazy_pair.sync()
    for node, events in zip(nodes, subscribers, strict=True):
        assert (node.call("DBSIZE"), node.info("stats")["expired_keys"]) == (0, 1)
        assert events.next_key() == b"key"


def test_an_impossible_ttl_is_refused_and_changes_nothing(pair):
    pair.primary.call("SET", "key", "safe")
    for command in [
        ("EXPIRE", "key", INT64_MAX // 1000 - 5),
        ("EXPIRE", "key", -INT64_MAX),
        ("EXPIREAT", "key", INT64_MAX // 1000 + 1),
        ("PEXPIRE", "key", INT64_MAX - 1000),
        ("SET", "key", "other", "PX", 0),
        ("SET", "key", "other", "EX", -4),
        ("SET", "key", "other", "PX", INT64_MAX),
        ("SETEX", "key", INT64_MAX // 1000 - 5, "other"),
        ("PSETEX", "key", INT64_MAX - 1000, "other"),
        ("GETEX", "key", "PX", INT64_MAX - 1000),
    ]:
        assert pair.primary.call(*command) == Error(
            f"ERR invalid expire time in '{command[0].lower()}' command"
        )
    pair.sync()
    for node in (pair.primary, pair.replica):
        assert (node.call("GET", "key"), node.call("PTTL", "key")) == (b"safe", -1)


def test_every_deadline_that_redis_accepts_is_kept_exactly(pair):
    deadlines = [unix_ms() + LONG_MS, 2**42 + 1, 2**48 + 1, 2**53 + 1, 2**62 + 1, INT64_MAX - 1, INT64_MAX]
    pair.primary.pipeline(("SET", deadline, "x", "PXAT", deadline) for deadline in deadlines)
    pair.sync()
    for node in (pair.primary, pair.replica):
        assert [node.call("PEXPIRETIME", deadline) for deadline in deadlines] == deadlines


def test_time_stands_still_in_a_transaction(pair):
    slow_steps = [("SETRANGE", "ballast", 4_000_000, "x"), ("DEL", "ballast")] * 10
    *_, replies = pair.primary.pipeline(
        [("MULTI",), ("SET", "key", "x", "PX", 1), *slow_steps, ("PTTL", "key"), ("GET", "key"), ("EXEC",)]
    )
    assert replies[-2:] == [1, b"x"]
    wait_for_size(pair.primary, 0)
    pair.sync()
    assert pair.replica.call("DBSIZE") == 0


@pytest.mark.parametrize("strategy", ["deadline", "off"])
def test_a_watched_key_that_falls_due_aborts_the_transaction(start_node, strategy):
    node = start_node(active_expire_strategy=strategy)

    def watch(ttl_ms):
        commands = [("UNWATCH",), ("SET", "quota", 5, "PX", ttl_ms), ("WATCH", "quota"), ("EXISTS", "quota")]
        return node.pipeline(commands)[-1]

    outlive(act_before_deadline(watch))
    assert node.pipeline([("MULTI",), ("DECR", "quota"), ("EXEC",)])[-1] == NULL_ARRAY
    assert node.call("EXISTS", "quota") == 0


def test_a_key_that_was_due_before_it_was_watched_aborts_nothing(lazy_node):
    lazy_node.call("SET", "quota", 5, "PX", BRIEF_MS)
    outlive(BRIEF_MS)
    assert lazy_node.pipeline([("WATCH", "quota"), ("MULTI",), ("INCR", "quota"), ("EXEC",)])[-1] == [1]


def test_a_primary_whose_writes_are_paused_hides_due_keys_and_deletes_them_afterwards(pair):
    primary = pair.primary
    primary.pipeline(
        [("MULTI",), ("SET", "key", "x", "PX", BRIEF_MS), ("CLIENT", "PAUSE", LONG_MS, "WRITE"), ("EXEC",)]
    )
    outlive(BRIEF_MS + 200)
    pair.sync()
    for node in (primary, pair.replica):
        assert node.pipeline([("GET", "key"), ("KEYS", "*"), ("RANDOMKEY",)]) == [None, [], None]
        assert (node.call("DBSIZE"), node.info("stats")["expired_keys"]) == (1, 0)
    assert primary.call("CLIENT", "UNPAUSE") == "OK"
    wait_for_size(primary, 0)
    pair.sync()
    assert pair.replica.call("DBSIZE") == 0
