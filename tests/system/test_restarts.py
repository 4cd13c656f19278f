"""Restarts within a group: roles are remembered, and replicas resume."""

import pytest

from harness import Node, sync, wait_for
from harness.data import contents, fill
from harness.deadlines import BRIEF_MS, outlive
from harness.group import await_members


def full_syncs(node):
    return node.info("stats")["sync_full"]


def role(node):
    """As INFO gives it, which CONFIG GET must agree with."""
    info = node.info("replication")
    primary = f"{info['master_host']} {info['master_port']}" if info["role"] == "slave" else ""
    assert node.call("CONFIG", "GET", "replicaof") == [b"replicaof", primary.encode()]
    return info.get("master_port", "primary")


@pytest.mark.parametrize("end", [Node.stop, Node.kill], ids=["stop", "crash"])
@pytest.mark.parametrize("side", ["primary", "replica"])
def test_the_replica_resumes_after_either_side_comes_back(start_pair, side, end):
    pair = start_pair(shutdown_timeout=0)
    fill(pair.primary, 20, "before")
    pair.sync()
    assert pair.replica.call("SAVE") == "OK"
    pair.link.stall()
    fill(pair.primary, 20, "missed")
    pair.primary.call("CONFIG", "RESETSTAT")
    node = getattr(pair, side)
    end(node)
    pair.link.cut()
    pair.link.resume()
    node.start()
    fill(pair.primary, 20, "after")
    pair.sync()
    assert contents(pair.replica) == contents(pair.primary)
    assert (pair.replica.call("DBSIZE"), full_syncs(pair.primary)) == (60, 0)


def test_a_replica_far_behind_is_fed_from_the_disk(start_pair):
    pair = start_pair(repl_backlog_size="64kb")
    pair.primary.call("CONFIG", "RESETSTAT")
    with pair.replica.frozen():
        for turn in range(60):
            pair.primary.call("SET", f"key{turn % 7}", b"%08d" % turn * 25_000, "EX", 6000)
        pair.link.cut()
    pair.sync()
    assert contents(pair.replica) == contents(pair.primary)
    assert full_syncs(pair.primary) == 0


def test_a_restarted_replica_hides_due_keys_and_deletes_none(start_pair):
    pair = start_pair(active_expire_strategy="off")
    pair.primary.pipeline([("SET", "brief", "x", "PX", BRIEF_MS), ("SET", "lasting", "y")])
    pair.sync()
    pair.primary.stop()
    outlive(BRIEF_MS)
    pair.replica.restart(active_expire_strategy=None)
    assert pair.replica.pipeline([("MGET", "brief", "lasting"), ("DBSIZE",)]) == [[None, b"y"], 2]
    pair.primary.start(active_expire_strategy=None)
    wait_for(lambda: pair.replica.call("DBSIZE") == 1)


def test_a_node_remembers_its_role_unless_a_new_directive_says_otherwise(start_node):
    primary, node = start_node(), start_node()
    primary.call("SET", "k", "v")
    node.call("REPLICAOF", "127.0.0.1", primary.port)
    await_members(primary, node)
    node.crash_and_start()
    assert role(node) == primary.port
    assert "as the folder remembers" in node.log_of_this_run()

    assert node.pipeline([("REPLICAOF", "NO", "ONE", "DETACH"), ("SET", "own", 1)]) == ["OK"] * 2
    node.crash_and_start()
    assert (role(node), node.call("DBSIZE")) == ("primary", 2)

    node.restart(replicaof=("127.0.0.1", primary.port))
    assert role(node) == primary.port
    assert "directive overrides the folder" in node.log_of_this_run()
    sync(primary, node)

    node.restart(replicaof=("no", "one"))
    assert (role(node), node.call("SET", "k", "w")) == ("primary", "OK")


def test_a_directive_from_before_a_failover_is_not_obeyed(pair):
    assert pair.replica.pipeline([("REPLICAOF", "NO", "ONE"), ("SET", "k", "v")]) == ["OK"] * 2
    pair.replica.crash_and_start()
    assert (role(pair.replica), pair.replica.call("GET", "k")) == ("primary", b"v")
    assert "staying a primary" in pair.replica.log_of_this_run()


def test_a_directive_that_config_rewrite_wrote_is_no_news(start_node, tmp_path):
    file = tmp_path / "lapse.conf"
    file.touch()
    primary, node = start_node(), start_node(file)
    assert node.pipeline([("REPLICAOF", "127.0.0.1", primary.port), ("CONFIG", "REWRITE")]) == ["OK"] * 2
    sync(primary, node)
    assert node.pipeline([("REPLICAOF", "NO", "ONE"), ("SET", "k", "v")]) == ["OK"] * 2
    node.restart()
    assert role(node) == "primary"


def test_a_restart_is_no_consent_to_follow_an_empty_primary(pair, start_node):
    pair.primary.call("SET", "k", "v")
    pair.sync()
    pair.replica.stop()
    pair.link.target_port = start_node().port
    pair.replica.start()
    pair.replica.wait_for_log("different history")
    assert pair.replica.call("GET", "k") == b"v"


def test_a_remembered_replica_does_not_start_without_certificates(pair, certificates):
    pair.replica.stop()
    pair.replica.directives |= dict.fromkeys([*certificates.node.directives(), "replicaof"])
    assert "tls-cert-file" in pair.replica.refusal()
