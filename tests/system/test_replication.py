"""Full syncs, resumption, and who may follow whom."""

import socket
import time
from contextlib import closing, suppress

import pytest

from harness import Relay, sync, wait_for
from harness.data import wipe
from harness.stalls import void_if_stalled


def sync_counts(node):
    stats = node.info("stats")
    return stats["sync_full"], stats["sync_partial_ok"]


def follow(start_node, primary, **options):
    return start_node(replicaof=("localhost", primary.port), **options)


def test_full_sync_carries_the_writes_made_meanwhile(node, start_node):
    node.pipeline([("SET", key, "v" * 500) for key in range(5000)] + [("SET", "big", "b" * 3_000_000)])
    replica = follow(start_node, node)
    wait_for(lambda: node.call("INCR", "n") and replica.info()["master_link_status"] == "up")
    sync(node, replica)
    keys = ["n", "big", *range(5000)]
    assert replica.call("MGET", *keys) == node.call("MGET", *keys)


def test_a_cut_link_resumes_and_wait_counts_only_what_arrived(pair):
    pair.link.stall()
    assert pair.primary.pipeline([("SET", "k", "v" * 2_000_000), ("WAIT", 1, 50)]) == ["OK", 0]
    pair.link.cut()
    pair.link.resume()
    assert pair.primary.call("WAIT", 1, 0) == 1
    assert pair.replica.call("STRLEN", "k") == 2_000_000
    assert sync_counts(pair.primary) == (1, 1)


@void_if_stalled
def test_the_old_primary_resumes_from_a_promoted_replica(start_pair):
    pair = start_pair()
    pair.primary.call("SET", "a", 1)
    pair.sync()
    pair.replica.pipeline([("REPLICAOF", "NO", "ONE"), ("SET", "b", 2)])
    pair.primary.call("REPLICAOF", "127.0.0.1", pair.replica.port)
    sync(pair.replica, pair.primary)
    assert pair.primary.call("MGET", "a", "b") == [b"1", b"2"]
    assert sync_counts(pair.replica) == (0, 1)


def order_while_dialling(pair):
    """Has the replica dial a stalled link, and meanwhile gives it REPLICAOF for the same address."""
    pair.link.stall()
    pair.link.cut()
    wait_for(lambda: pair.link.connection_count == 2, "the replica to dial again")
    assert pair.replica.call("REPLICAOF", "127.0.0.1", pair.link.port) == "OK"


@void_if_stalled
def test_replicaof_for_the_present_primary_drops_no_link_and_no_attempt(start_pair):
    pair = start_pair()
    assert "Already connected" in pair.replica.call("REPLICAOF", "127.0.0.1", pair.link.port)
    order_while_dialling(pair)
    pair.link.resume()
    pair.sync()
    assert (pair.link.connection_count, sync_counts(pair.primary)) == (2, (1, 1))


def test_replicaof_replaces_an_attempt_that_is_stuck(pair):
    started = time.monotonic()
    order_while_dialling(pair)
    wait_for(lambda: pair.link.connection_count == 3, "another attempt")
    assert time.monotonic() - started > 0.9
    assert "timed out" not in pair.replica.log()


def test_replicaof_during_an_attempt_is_consent_for_the_next_link_alone(pair, start_node):
    pair.primary.call("SET", "k", "first")
    pair.sync()
    second, third = start_node(), start_node()
    second.call("SET", "k", "second")
    pair.link.target_port = second.port
    order_while_dialling(pair)
    pair.link.resume()
    sync(second, pair.replica)
    pair.link.target_port = third.port
    pair.link.cut()
    third.wait_for_log("different history")
    assert pair.replica.call("GET", "k") == b"second"


@pytest.mark.parametrize(("backlog", "full_syncs"), [("64mb", 1), ("1mb", 2)])
def test_without_a_disk_a_slow_replica_is_dropped_only_past_the_backlog(start_node, backlog, full_syncs):
    node = start_node(appendonly="no", repl_backlog_size=backlog, replica_acks=0)
    replica = follow(start_node, node)
    sync(node, replica)
    with replica.frozen():
        for i in range(80):
            node.call("SET", "k", b"%08d" % i * 25_000)
    sync(node, replica)
    assert replica.call("GET", "k") == node.call("GET", "k")
    assert sync_counts(node)[0] == full_syncs


def test_a_replica_keeps_its_data_from_an_empty_primary_until_told(pair):
    pair.primary.call("SET", "k", "v")
    pair.sync()
    pair.primary.stop()
    wipe(pair.primary.folder)
    pair.primary.start()
    for each in (pair.primary, pair.replica):
        each.wait_for_log("different history.*REPLICAOF")
    assert pair.replica.call("GET", "k") == b"v"
    assert sync_counts(pair.primary) == (0, 0)
    assert pair.replica.call("REPLICAOF", "127.0.0.1", pair.link.port) == "OK"
    pair.sync()
    assert pair.replica.call("GET", "k") is None


class Breaker(Relay):
    """Hangs up once it has passed on a megabyte."""

    def _pump(self, source, sink):
        with suppress(OSError):
            passed = 0
            while passed < 1 << 20 and (data := source.recv(1 << 16)):
                sink.sendall(data)
                passed += len(data)
            sink.shutdown(socket.SHUT_RDWR)


def test_a_full_sync_that_keeps_failing_is_tried_ever_more_rarely(node, start_node):
    node.call("SET", "k", b"v" * 2_000_000)
    started = time.monotonic()
    with closing(Breaker(node.port)) as link:
        follow(start_node, link)
        wait_for(lambda: sync_counts(node)[0] >= 5)
    assert time.monotonic() - started > 1.5


def test_a_replica_with_fewer_databases_is_refused_before_any_write(node, start_node):
    for each in follow(start_node, node, databases=4), node:
        each.wait_for_log('the replica has 4 databases and the primary 16.*same "databases"')
    assert sync_counts(node) == (0, 0)


def test_a_replica_with_more_databases_follows_with_a_warning(node, start_node):
    sync(node, follow(start_node, node, databases=32))
    node.wait_for_log('has 32 databases and this node 16.*same "databases"')


def test_a_wrong_password_is_named_on_both_ends_and_can_be_mended(start_node):
    primary = start_node(requirepass="right")
    replica = follow(start_node, primary, masterauth="wrong")
    for each in (primary, replica):
        each.wait_for_log("password is wrong.*masterauth")
    replica.call("CONFIG", "SET", "masterauth", "right")
    sync(primary, replica)


@pytest.mark.parametrize("holder", ["primary", "replica"])
@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ({"usage": "clientAuth"}, "not valid for this use"),
        ({"usage": "serverAuth"}, "not valid for this use"),
        ({"days": -1}, "expired"),
    ],
)
def test_a_flawed_certificate_is_refused_with_its_cause(start_node, certificates, holder, flaw, cause):
    identities = {
        "primary": certificates.node,
        "replica": certificates.node,
        holder: certificates.mint(**flaw),
    }
    primary = start_node(identity=identities["primary"])
    follow(start_node, primary, identity=identities["replica"]).wait_for_log(cause)
    assert sync_counts(primary) == (0, 0)


def test_the_certificate_must_name_the_host_or_the_peer_name(start_node, certificates):
    primary = start_node(identity=certificates.mint(names="DNS:other"))
    follow(start_node, primary).wait_for_log('does not name "localhost"')
    sync(primary, follow(start_node, primary, tls_peer_name="other"))


def test_a_node_does_not_follow_itself(node):
    node.call("REPLICAOF", "127.0.0.1", node.port)
    node.wait_for_log("follow itself")


def test_role_and_info_describe_both_ends(pair):
    pair.primary.pipeline([("SET", "k", "v"), ("WAIT", 1, 0)])
    info = pair.primary.info("replication")
    offset, port = info["master_repl_offset"], pair.replica.port
    assert (
        info["slave0"].items()
        >= {"ip": "127.0.0.1", "port": port, "state": "online", "offset": offset}.items()
    )
    assert pair.primary.call("ROLE") == [b"master", offset, [[b"127.0.0.1", b"%d" % port, b"%d" % offset]]]
    assert pair.replica.call("ROLE") == [b"slave", b"127.0.0.1", pair.link.port, b"connected", offset]
