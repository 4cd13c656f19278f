"""Keys go by the group's time, whatever a wall clock says."""

import pytest

from harness import sync, wait_for
from harness.deadlines import BRIEF_MS, LONG_MS, ExpiredEvents, counting_down, outlive, unix_ms

HOUR_MS = 3_600_000
YEAR_2100_MS = 4_102_444_800_123

either_way = pytest.mark.parametrize("skew_ms", [HOUR_MS, -HOUR_MS], ids=["ahead", "behind"])


def step_clock(primary, skew_ms):
    """Returns once the primary converts absolute times by its new wall clock."""

    def has_noticed():
        primary.call("SET", "probe", "x", "PXAT", unix_ms() + skew_ms + 2 * HOUR_MS)
        return abs(primary.call("PTTL", "probe") - 2 * HOUR_MS) < LONG_MS

    primary.skew_clock(skew_ms)
    wait_for(has_noticed, "the step to be noticed")


@either_way
def test_a_step_of_the_primarys_clock_changes_no_remaining_life(start_pair, skew_ms):
    pair = start_pair(primary={"skew_ms": 0})
    with counting_down() as countdown:
        pair.primary.call("SET", "lock", "first", "NX", "PX", LONG_MS)
        pair.primary.call("SET", "absolute", "x", "PXAT", pair.primary.call("PEXPIRETIME", "lock"))
    step_clock(pair.primary, skew_ms)
    assert pair.primary.call("SET", "lock", "second", "NX", "PX", LONG_MS) is None
    pair.sync()
    for node in (pair.primary, pair.replica):
        assert node.call("GET", "lock") == b"first"
        countdown.check(node, "lock")
        countdown.check(node, "absolute")


@either_way
def test_keys_expire_on_time_across_a_step(start_node, skew_ms):
    node = start_node(skew_ms=0)
    events = ExpiredEvents(node)
    node.call("SET", "before", "x", "PX", 300)
    step_clock(node, skew_ms)
    node.call("SET", "after", "x", "PX", 300)
    assert {events.next_key(), events.next_key()} == {b"before", b"after"}


@either_way
def test_after_a_step_every_node_reports_the_deadline_that_is_set(start_pair, skew_ms):
    pair = start_pair(primary={"skew_ms": 0})
    step_clock(pair.primary, skew_ms)
    deadlines = [unix_ms() + skew_ms + LONG_MS, YEAR_2100_MS, 2**63 - 1]
    pair.primary.pipeline(("SET", deadline, "x", "PXAT", deadline) for deadline in deadlines)
    pair.sync()
    for node in (pair.primary, pair.replica):
        assert [node.call("PEXPIRETIME", deadline) for deadline in deadlines] == deadlines


@either_way
def test_a_replica_that_joins_after_a_step_reports_the_same_deadline(start_node, skew_ms):
    primary = start_node(skew_ms=0)
    step_clock(primary, skew_ms)
    primary.call("SET", "licence", "x", "PXAT", YEAR_2100_MS)
    replica = start_node(replicaof=("127.0.0.1", primary.port))
    sync(primary, replica)
    assert replica.call("PEXPIRETIME", "licence") == YEAR_2100_MS


def test_a_drift_of_under_a_second_moves_no_reported_deadline(start_node):
    node = start_node(skew_ms=0)
    node.call("SET", "licence", "x", "PXAT", YEAR_2100_MS)
    node.skew_clock(200)
    outlive(1200)
    assert node.call("PEXPIRETIME", "licence") == YEAR_2100_MS


@either_way
@pytest.mark.parametrize("is_stepped", [False, True], ids=["from the start", "stepped"])
def test_a_replicas_wall_clock_plays_no_part(start_pair, skew_ms, is_stepped):
    pair = start_pair(replica={"skew_ms": 0 if is_stepped else skew_ms}, active_expire_strategy="off")
    pair.replica.skew_clock(skew_ms)
    with counting_down() as countdown:
        pair.primary.call("SET", "live", "x", "PX", LONG_MS)
    pair.primary.pipeline(
        [("SET", "due", "x", "PX", BRIEF_MS), ("SET", "licence", "x", "PXAT", YEAR_2100_MS)]
    )
    pair.sync()
    outlive(BRIEF_MS + 300)
    assert pair.replica.call("MGET", "live", "due") == [b"x", None]
    countdown.check(pair.replica, "live")
    assert pair.replica.call("PEXPIRETIME", "licence") == YEAR_2100_MS


@either_way
def test_promotion_of_a_replica_with_a_wrong_clock_revives_nothing_and_cuts_nothing_short(
    start_pair, skew_ms
):
    pair = start_pair(replica={"skew_ms": skew_ms}, active_expire_strategy="off")
    with counting_down() as countdown:
        pair.primary.pipeline([("SET", "live", "x", "PX", LONG_MS), ("SET", "due", "x", "PX", BRIEF_MS)])
    pair.sync()
    outlive(BRIEF_MS)
    pair.primary.kill()
    assert pair.replica.call("REPLICAOF", "NO", "ONE") == "OK"
    step_clock(pair.replica, skew_ms)
    assert pair.replica.call("MGET", "live", "due") == [b"x", None]
    countdown.check(pair.replica, "live")


def test_a_replica_never_serves_a_key_that_is_due_on_the_primary(start_pair):
    pair = start_pair(active_expire_strategy="off")
    for key in range(15):
        pair.primary.call("SET", key, "x", "PX", 40)
        pair.sync()
        pair.link.stall()  # So that the replica must go by its clock, not by the DEL.
        while pair.primary.call("GET", key) is not None:
            pass
        assert pair.replica.call("GET", key) is None
        pair.link.resume()


def test_time_passes_for_a_suspended_replica(pair):
    with counting_down() as countdown:
        pair.primary.call("SET", "live", "x", "PX", LONG_MS)
    pair.sync()
    pair.link.stall()
    with pair.replica.frozen():
        outlive(300)
    countdown.check(pair.replica, "live")


def test_a_replica_catches_up_with_a_primary_whose_clock_has_run_fast(start_pair):
    pair = start_pair(primary={"skew_ms": 0}, active_expire_strategy="off")
    pair.primary.call("SET", "k", "x", "PX", LONG_MS)
    pair.sync()
    pair.primary.gain_time(LONG_MS + 1)
    wait_for(lambda: pair.replica.call("GET", "k") is None, "the key to be hidden")
    assert pair.replica.call("DBSIZE") == 1


def test_a_replicas_wall_clock_adds_no_idle_time_to_a_full_copy(node, start_node):
    node.call("SET", "k", "x")
    replica = start_node(replicaof=("127.0.0.1", node.port), skew_ms=-HOUR_MS)
    sync(node, replica)
    assert replica.call("OBJECT", "IDLETIME", "k") < LONG_MS / 1000


def test_sampling_goes_on_after_joining_a_group_whose_time_is_earlier(node, start_node):
    joiner = start_node(skew_ms=HOUR_MS, active_expire_strategy="sample")

    def expire_an_unread_key():
        joiner.call("SET", "k", "x", "PX", 1)
        wait_for(lambda: joiner.call("DBSIZE") == 0, "the key to be sampled")

    expire_an_unread_key()
    joiner.call("REPLICAOF", "127.0.0.1", node.port)
    sync(node, joiner)
    joiner.call("REPLICAOF", "NO", "ONE")
    expire_an_unread_key()
