"""A replica hides due keys and leaves the deleting to its primary."""

import pytest

from harness import NULL_ARRAY, sync, wait_for
from harness.deadlines import BRIEF_MS, LONG_MS, ExpiredEvents, act_before_deadline, counting_down, outlive
from harness.group import await_members
from harness.stalls import void_if_stalled


@pytest.fixture
def pair(start_pair):
    """Its primary deletes a key only when a test reads it there, so no DEL can outrun a stall."""
    return start_pair(primary={"active_expire_strategy": "off"})


def strand(pair, *keys):
    """Leaves the replica cut off, with keys that are due."""
    pair.primary.pipeline(("SET", key, "value", "PX", BRIEF_MS) for key in keys)
    pair.sync()
    pair.link.stall()
    outlive(BRIEF_MS)


def test_every_read_finds_a_due_key_absent(pair):
    strand(pair, "due")
    for command in [
        "GET {}",
        "MGET {} {}",
        "EXISTS {} {}",
        "TYPE {}",
        "STRLEN {}",
        "GETRANGE {} 0 -1",
        "LCS {} {}",
        "TTL {}",
        "PTTL {}",
        "EXPIRETIME {}",
        "PEXPIRETIME {}",
        "TOUCH {}",
        "OBJECT IDLETIME {}",
        "KEYS {}",
    ]:
        of_due, of_absent = (
            pair.replica.call(*command.format(key, key).split()) for key in ("due", "absent")
        )
        assert of_due == of_absent, command
    assert pair.replica.call("DBSIZE") == 1


def test_reads_of_many_keys_leave_out_the_due_ones(pair):
    pair.primary.call("SET", "live", "value")
    strand(pair, *range(500))
    assert pair.replica.call("MGET", 1, "live", 2) == [None, b"value", None]
    assert pair.replica.call("LCS", 1, "live") == b""
    assert pair.replica.call("KEYS", "*") == [b"live"]
    assert set(pair.replica.client().scan_iter()) == {b"live"}
    assert {pair.replica.call("RANDOMKEY") for _ in range(20)} == {b"live"}


def test_randomkey_finds_nothing_when_every_key_is_due(pair):
    strand(pair, *range(500))
    assert pair.replica.call("RANDOMKEY") is None


def test_a_transaction_finds_a_due_key_absent(pair):
    strand(pair, "due")
    assert pair.replica.pipeline([("MULTI",), ("GET", "due"), ("EXISTS", "due"), ("EXEC",)])[-1] == [None, 0]


def test_a_watched_key_that_falls_due_aborts_the_transaction_before_any_del(pair):
    def watch(ttl_ms):
        pair.primary.call("SET", "quota", 5, "PX", ttl_ms)
        pair.sync()
        return pair.replica.pipeline([("UNWATCH",), ("WATCH", "quota"), ("EXISTS", "quota")])[-1]

    outlive(act_before_deadline(watch))
    assert pair.replica.pipeline([("MULTI",), ("GET", "quota"), ("EXEC",)])[-1] == NULL_ARRAY
    assert pair.replica.call("DBSIZE") == 1


def test_only_the_primary_removes_a_key(pair):
    replica = pair.replica
    strand(pair, "due")
    assert replica.pipeline([("GET", "due"), ("KEYS", "*"), ("RANDOMKEY",)]) == [None, [], None]
    assert replica.call("DEL", "due").code == "READONLY"
    outlive(300)
    assert (replica.call("DBSIZE"), replica.info("stats")["expired_keys"]) == (1, 0)
    pair.link.resume()
    assert pair.primary.call("GET", "due") is None
    pair.sync()
    assert (replica.call("DBSIZE"), replica.info("stats")["expired_keys"]) == (0, 1)


def test_a_renewal_that_arrives_late_finds_the_whole_value(pair):
    def renew_unheard(ttl_ms):
        pair.link.resume()
        pair.primary.pipeline([("SET", "log", "first", "PX", ttl_ms), ("SET", "count", 40, "PX", ttl_ms)])
        pair.sync()
        pair.link.stall()
        renewals = [
            ("APPEND", "log", "+"),
            ("PEXPIRE", "log", LONG_MS),
            ("INCR", "count"),
            ("PERSIST", "count"),
        ]
        return pair.primary.pipeline(renewals) == [6, 1, 41, 1]

    with counting_down() as countdown:
        ttl_ms = act_before_deadline(renew_unheard)
    outlive(ttl_ms)
    assert pair.replica.call("EXISTS", "log", "count") == 0
    pair.link.resume()
    pair.sync()
    assert pair.replica.call("MGET", "log", "count") == [b"first+", b"41"]
    countdown.check(pair.replica, "log")
    assert pair.replica.call("PTTL", "count") == -1


def test_changes_that_arrive_after_the_deadline_expire_nothing(pair):
    def write_and_lift(ttl_ms):
        commands = [("SET", "count", 70, "PX", ttl_ms), ("INCRBY", "count", 5), ("PERSIST", "count")]
        return [pair.primary.call(*command) for command in commands] == ["OK", 75, 1]

    pair.link.stall()
    outlive(act_before_deadline(write_and_lift))
    pair.link.resume()
    pair.sync()
    assert (pair.replica.call("GET", "count"), pair.replica.call("PTTL", "count")) == (b"75", -1)


def test_lag_adds_nothing_to_a_ttl(pair):
    commands = [
        ("SET", "set", "x", "PX", LONG_MS),
        ("SETEX", "setex", LONG_MS // 1000, "x"),
        ("PSETEX", "psetex", LONG_MS, "x"),
        ("EXPIRE", "expire", LONG_MS // 1000),
        ("PEXPIRE", "pexpire", LONG_MS),
        ("GETEX", "getex", "PX", LONG_MS),
    ]
    pair.primary.call("MSET", "expire", "x", "pexpire", "x", "getex", "x")
    pair.link.stall()
    with counting_down() as countdown:
        pair.primary.pipeline(commands)
    outlive(400)
    pair.link.resume()
    pair.sync()
    for _, key, *_ in commands:
        countdown.check(pair.replica, key)
        assert pair.replica.call("PEXPIRETIME", key) == pair.primary.call("PEXPIRETIME", key)


def test_a_replica_announces_and_counts_expiries_but_not_deletions(pair):
    events = ExpiredEvents(pair.replica)
    pair.primary.pipeline([("SET", "deleted", "x", "PX", LONG_MS), ("DEL", "deleted")])
    pair.primary.pipeline(("SET", key, "x", "PX", BRIEF_MS) for key in ("met", "unread"))
    outlive(BRIEF_MS)
    assert pair.primary.call("GET", "met") is None
    pair.primary.call("CONFIG", "SET", "active-expire-strategy", "deadline")
    assert [events.next_key(), events.next_key()] == [b"met", b"unread"]
    assert pair.replica.info("stats")["expired_keys"] == 2


def test_expiries_missed_during_a_cut_arrive_without_a_full_sync(pair):
    pair.primary.call("SET", "lasting", "x")
    strand(pair, "due")
    full_syncs = pair.primary.info("stats")["sync_full"]
    assert pair.primary.call("GET", "due") is None
    pair.link.cut()
    pair.link.resume()
    pair.sync()
    assert (pair.replica.call("DBSIZE"), pair.replica.info("stats")["expired_keys"]) == (1, 1)
    assert pair.primary.info("stats")["sync_full"] == full_syncs


def test_a_full_sync_carries_deadlines_and_expires_nothing(start_node):
    primary = start_node(active_expire_strategy="off")
    with counting_down() as countdown:
        primary.pipeline([("SET", "live", "x", "PX", LONG_MS), ("SET", "due", "x", "PX", BRIEF_MS)])
    outlive(BRIEF_MS)
    replica = start_node(replicaof=("127.0.0.1", primary.port))
    sync(primary, replica)
    countdown.check(replica, "live")
    assert replica.call("GET", "due") is None
    assert replica.call("DBSIZE") == primary.call("DBSIZE") == 2


def test_a_promoted_replica_expires_what_fell_due_while_it_was_cut_off(pair):
    events = ExpiredEvents(pair.replica)
    with counting_down() as countdown:
        pair.primary.call("SET", "live", 9, "PX", LONG_MS)
    strand(pair, "due")
    assert pair.replica.call("REPLICAOF", "NO", "ONE") == "OK"
    assert events.next_key() == b"due"
    assert (pair.replica.call("INCR", "due"), pair.replica.call("PTTL", "due")) == (1, -1)
    countdown.check(pair.replica, "live")


def test_deadlines_run_on_at_a_replica_whose_primary_came_back_empty(pair, start_node):
    with counting_down() as countdown:
        pair.primary.pipeline([("SET", "lasting", "x"), ("SET", "live", "x", "PX", LONG_MS)])
    pair.sync()
    pair.primary.kill()
    empty = start_node(skew_ms=2 * LONG_MS)
    pair.link.target_port = empty.port
    wait_for(lambda: "REPLICAOF" in empty.log(), "the empty primary to turn the replica away")
    assert pair.replica.call("GET", "lasting") == b"x"
    countdown.check(pair.replica, "live")


@void_if_stalled
def test_waiting_out_a_takeover_does_not_put_a_clock_ahead(start_node):
    old = start_node()
    heir, silent = (start_node(replicaof=("127.0.0.1", old.port)) for _ in range(2))
    await_members(old, heir, silent)
    old.call("SET", "key", "value", "PX", LONG_MS)
    sync(old, heir, silent)
    with silent.frozen():  # The heir waits a second for it, and so does the old primary's hello.
        heir.call("REPLICAOF", "NO", "ONE")
        wait_for(lambda: old.info("replication").get("master_link_status") == "up")
        left_on_replica_ms = old.call("PTTL", "key")
        assert heir.call("PTTL", "key") - left_on_replica_ms < 500
