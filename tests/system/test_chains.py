"""Replicas of replicas, and many replicas at once."""

import time
from contextlib import ExitStack

import pytest

from harness import sync, wait_for


@pytest.fixture
def follow(start_node):
    return lambda above, **options: start_node(replicaof=("127.0.0.1", above.port), **options)


def repoint(node, above):
    assert node.call("REPLICAOF", "127.0.0.1", above.port) == "OK"


def link_problem(node):
    return node.info("replication").get("master_link_down_reason", "")


@pytest.mark.parametrize("appendonly", ["yes", "no"])
def test_data_time_and_expiry_pass_down_a_chain(start_node, follow, appendonly):
    primary = start_node()
    primary.call("SET", "copied", "v", "EX", 1000)
    middle = follow(primary, skew_ms=60_000, appendonly=appendonly)
    last = follow(middle, skew_ms=-60_000, notify_keyspace_events="Ex")
    sync(primary, middle, last)
    events = last.connect()
    events.call("SUBSCRIBE", "__keyevent@0__:expired")
    primary.call("SET", "brief", "v", "PX", 20)
    assert events.read()[2] == b"brief"
    assert 950_000 < last.call("PTTL", "copied") <= 1_000_000
    assert last.call("PEXPIRETIME", "copied") == primary.call("PEXPIRETIME", "copied")
    assert last.info("replication")["master_chain_depth"] == 2
    assert primary.call("WAIT", 2, 20) < 2
    assert f":{last.port} is now a member" not in primary.log() + middle.log()


@pytest.mark.parametrize("promoted", ["sibling", "middle", "last"])
def test_a_chain_follows_a_failover_without_a_full_sync(node, follow, promoted):
    nodes = {"sibling": follow(node), "middle": follow(node)}
    nodes["last"] = follow(nodes["middle"])
    wait_for(lambda: node.log().count("is now a member") == 2)
    node.call("SET", "before", 1)
    sync(node, *nodes.values())
    for each in nodes.values():
        each.call("CONFIG", "RESETSTAT")
    node.kill()
    heir = nodes[promoted]
    assert heir.pipeline([("REPLICAOF", "NO", "ONE"), ("SET", "after", 2)]) == ["OK", "OK"]
    node.start()
    sync(heir, *(each for each in [node, *nodes.values()] if each is not heir))
    for each in nodes.values():
        assert each.call("MGET", "before", "after") == [b"1", b"2"]
        assert each.info("stats")["sync_full"] == 0


def test_lag_and_a_lost_link_above_show_at_the_end_of_a_chain(pair, follow):
    last = follow(pair.replica, replica_max_staleness_ms=200)
    wait_for(lambda: last.call("GET", "k") is None)
    pair.link.stall()
    time.sleep(0.21)
    assert last.call("GET", "k").code == "MASTERDOWN"
    pair.link.cut()
    wait_for(lambda: "whose own link is down" in link_problem(last))
    pair.link.resume()
    wait_for(lambda: last.call("GET", "k") is None)
    assert pair.replica.info("stats")["sync_full"] == 1


def test_a_member_moved_under_a_slower_replica_waits_for_it_and_leaves_the_members(pair, follow):
    mover = follow(pair.primary)
    pair.primary.wait_for_log(f":{mover.port} is now a member")
    pair.link.stall()
    pair.primary.call("SET", "k", "v")
    sync(pair.primary, mover)
    repoint(mover, pair.replica)
    wait_for(lambda: "yet to catch up" in link_problem(mover))
    pair.link.resume()
    pair.primary.wait_for_log(f":{mover.port} is no longer a member: it now follows a replica")
    assert pair.replica.info("stats")["sync_full"] == 0


@pytest.mark.parametrize("size", [2, 3])
def test_a_chain_that_is_closed_into_a_ring_is_refused_and_can_be_mended(node, follow, size):
    node.call("SET", "k", "v")
    ring = [node]
    while len(ring) < size:
        ring.append(follow(ring[-1]))
    sync(*ring)
    repoint(node, ring[-1])
    for each in ring:
        wait_for(lambda each=each: "in a cycle" in link_problem(each))
        each.wait_for_log("in a cycle")
    node.call("REPLICAOF", "NO", "ONE")
    sync(*ring)
    assert ring[-1].call("GET", "k") == b"v"


def test_a_ring_that_never_had_a_primary_is_named(start_node):
    ring = [start_node() for _ in range(3)]
    with ring[2].frozen():
        repoint(ring[1], ring[2])
        repoint(ring[0], ring[1])
    repoint(ring[2], ring[0])
    for each in ring:
        each.wait_for_log("in a cycle")


def test_several_replicas_take_a_full_sync_at_once(node, start_node):
    node.pipeline([("SET", key, f"{key:08}" * 1000) for key in range(1000)])
    replicas = [start_node(io_threads=1, faulty=True) for _ in range(3)]
    with ExitStack() as slow_disks:
        for replica in replicas:
            slow_disks.enter_context(replica.disk.fault("holds_writes"))
            replica.connect().send("REPLICAOF", "127.0.0.1", node.port)
        wait_for(lambda: node.call("APPEND", 7, "more") and node.info("stats")["sync_full"] == 3)
    wait_for(lambda: node.call("APPEND", 7, "more") and node.log().count("is online") == 3)
    sync(node, *replicas)
    assert node.log().partition("is online")[0].count("starting a full sync") == 3
    assert node.info("stats")["sync_full"] == 3
    for replica in replicas:
        assert replica.call("MGET", *range(0, 1000, 7)) == node.call("MGET", *range(0, 1000, 7))
