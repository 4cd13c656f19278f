"""The FAILOVER command."""

from harness import Error, wait_for
from harness.deadlines import act_before_deadline, outlive
from harness.group import await_following, await_state, begin, is_silent, state
from harness.stalls import void_if_stalled

REFUSED = [
    (),
    ("ABORT",),
    ("ABORT", "FORCE"),
    ("FORCE",),
    ("FORCE", "FORCE"),
    ("TIMEOUT",),
    ("TIMEOUT", 0),
    ("TIMEOUT", "x"),
    ("TIMEOUT", 1, "TIMEOUT", 1),
    ("TO", "127.0.0.1"),
    ("TO", "127.0.0.1", "x"),
]


def stalled_failover(pair, *options):
    pair.link.stall()
    assert pair.primary.pipeline([("SET", "k", 1), ("FAILOVER", *options)]) == ["OK"] * 2


def test_a_node_on_its_own_refuses_as_redis_does(node, oracle):
    commands = [("FAILOVER", *options) for options in REFUSED]
    assert node.pipeline(commands) == oracle.pipeline(commands)


def test_it_needs_a_primary_and_a_known_replica(pair):
    assert "server is a replica" in pair.replica.call("FAILOVER").text
    assert "requires both a timeout" in pair.primary.call("FAILOVER", "TIMEOUT", 1, "FORCE").text
    for port in (pair.primary.port, pair.replica.port + 65536):
        assert "is not a replica" in pair.primary.call("FAILOVER", "TO", "127.0.0.1", port).text


def test_the_named_replica_takes_over_and_every_write_is_kept_or_refused(start_group):
    group = start_group()
    old, (other, heir) = group.primary, group.replicas
    writes = [("INCR", "n")] * 50
    replies = old.pipeline([*writes, ("FAILOVER", "TO", "127.0.0.1", heir.port), *writes])
    assert replies[:51] == [*range(1, 51), "OK"]
    assert {reply.code for reply in replies[51:]} == {"READONLY"}
    await_following(heir, old, other)
    assert (heir.call("INCR", "n"), heir.info("stats")["sync_full"]) == (51, 0)
    assert state(old, "master_failover_state") == "no-failover"


def test_writes_wait_and_reads_go_on_until_it_is_aborted(pair):
    stalled_failover(pair)
    primary = pair.primary
    primary.call("CONFIG", "SET", "maxmemory", 1, "maxmemory-policy", "allkeys-random")
    writer = begin(primary, "INCR", "k")
    assert is_silent(writer)
    assert (primary.call("GET", "k"), state(primary, "master_failover_state")) == (b"1", "waiting-for-sync")
    assert primary.call("FAILOVER") == Error("ERR FAILOVER already in progress.")
    assert primary.call("REPLICAOF", "NO", "ONE") == Error("ERR REPLICAOF not allowed while failing over.")
    assert primary.pipeline([("CONFIG", "SET", "maxmemory", 0), ("FAILOVER", "ABORT")]) == ["OK"] * 2
    assert writer.read() == 2
    pair.link.resume()


def test_it_is_given_up_at_its_timeout(pair):
    stalled_failover(pair, "TIMEOUT", 50)
    assert pair.primary.call("INCR", "k") == 2
    assert "no replica caught up" in pair.primary.log()
    pair.link.resume()


@void_if_stalled
def test_force_hands_over_to_a_replica_that_is_behind_and_still_loses_nothing(start_pair):
    pair = start_pair()
    stalled_failover(pair, "TO", "127.0.0.1", pair.replica.port, "TIMEOUT", 10, "FORCE")
    await_state(pair.primary, "master_failover_state", "failover-in-progress")
    pair.link.resume()
    await_following(pair.replica, pair.primary)
    assert pair.replica.call("GET", "k") == b"1"


def test_keys_that_fall_due_meanwhile_are_hidden_and_then_expired_by_the_heir(pair):
    old, heir = pair.primary, pair.replica
    pair.link.stall()

    def fail_over_with_a_live_key(ttl_ms):
        old.call("FAILOVER", "ABORT")
        return old.pipeline([("SET", "brief", 1, "PX", ttl_ms), ("FAILOVER",), ("EXISTS", "brief")])[2]

    outlive(act_before_deadline(fail_over_with_a_live_key))
    assert old.pipeline([("GET", "brief"), ("DBSIZE",)]) == [None, 1]
    pair.link.resume()
    await_following(heir, old)
    wait_for(lambda: old.call("DBSIZE") == heir.call("DBSIZE") == 0)
