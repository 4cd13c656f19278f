"""REPLICAOF NO ONE, and the restart of a primary."""

import pytest

from harness import sync, wait_for
from harness.data import contents, fill
from harness.deadlines import BRIEF_MS, LONG_MS, counting_down, outlive
from harness.group import NEVER_MS, await_following, await_members, await_state, state, take_over
from harness.stalls import void_if_stalled


def full_syncs(node):
    return node.info("stats")["sync_full"]


def await_one_primary(*nodes):
    """Returns it, once the others follow it and it takes a write."""

    def leader():
        primaries = [node for node in nodes if state(node, "role") == "master"]
        return (
            len(primaries) == 1 and state(primaries[0], "connected_slaves") == len(nodes) - 1 and primaries[0]
        )

    primary = wait_for(leader, "one primary")
    await_following(primary, *(node for node in nodes if node is not primary))
    await_state(primary, "confirmation", "on")
    assert primary.call("SET", "last", 1) == "OK"
    return primary


@pytest.fixture
def group(start_group):
    return start_group(replica_ack_timeout=NEVER_MS)


@void_if_stalled
def test_a_lagging_heir_fetches_what_it_lacks_and_the_others_resume(start_group):
    group = start_group(replica_ack_timeout=NEVER_MS)
    old, (heir, other) = group.primary, group.replicas
    group.links[0].stall()
    fill(old, 200)
    expected = contents(old)
    old.kill()
    promoted, hello, size, _ = heir.pipeline(
        [("REPLICAOF", "NO", "ONE"), ("HELLO",), ("DBSIZE",), ("WAIT", 1, 0)]
    )
    assert (promoted, b"master" in hello, size) == ("OK", True, 200)
    assert (contents(heir), state(heir, "takeover_unheard_replicas")) == (expected, 0)
    assert heir.call("SET", "new", 1) == "OK"
    old.start()
    await_following(heir, old, other)
    assert (old.call("GET", "new"), full_syncs(heir)) == (b"1", 0)
    assert {state(node, "epoch") for node in (old, heir, other)} == {2}


def test_a_reachable_primary_steps_down_and_unblocks_its_clients(start_group):
    group = start_group(requirepass="secret")
    old, (heir, other) = group.primary, group.replicas
    fill(old, 10)
    popper = old.connect()
    popper.send("BLPOP", "list", 0)
    wait_for(lambda: old.info("clients")["blocked_clients"] == 1)
    take_over(heir)
    await_following(heir, old, other)
    assert (popper.read().code, old.call("SET", "k", 1).code, full_syncs(heir)) == (
        "UNBLOCKED",
        "READONLY",
        0,
    )


def test_a_write_that_no_replica_had_is_never_acknowledged_and_is_set_aside(group):
    old, (heir, other) = group.primary, group.replicas
    group.stall()
    writer = old.connect()
    writer.send("SET", "doubtful", 1)
    wait_for(lambda: old.info("keyspace"))
    take_over(heir)
    group.links[0].cut()
    group.resume()
    assert "outcome unknown" in writer.read().text
    await_following(heir, old, other)
    assert old.call("GET", "doubtful") is None
    wait_for(lambda: list(old.folder.glob("*/set-aside-*-tail")))


def test_a_silent_replica_is_given_up_and_counted(group):
    heir, other = group.replicas
    with other.frozen():
        take_over(heir)
        assert state(heir, "takeover_unheard_replicas") == 1
    await_following(heir, group.primary, other)


@pytest.mark.parametrize("skew_ms", [-3_600_000, 3_600_000])
def test_group_time_carries_on_whatever_the_heirs_clock_says(start_group, skew_ms):
    group = start_group(heir={"skew_ms": skew_ms}, active_expire_strategy="off")
    with counting_down() as countdown:
        group.primary.pipeline([("SET", "lasting", 1, "PX", LONG_MS), ("SET", "brief", 1, "PX", BRIEF_MS)])
    group.primary.kill()
    outlive(BRIEF_MS)
    take_over(group.replicas[0])
    await_following(*group.replicas)
    for node in group.replicas:
        assert node.call("KEYS", "*") == [b"lasting"]
        countdown.check(node, "lasting")


def test_a_restarted_primary_recovers_the_tail_that_it_lost(group):
    primary = group.primary
    fill(primary, 10, "kept")
    segment = max(primary.folder.glob("*/log-*"))
    size = segment.stat().st_size
    fill(primary, 10, "lost")
    expected = contents(primary)
    await_members(primary, *group.replicas)
    primary.kill()
    with segment.open("r+b") as file:
        file.truncate(size)
    primary.start()
    assert contents(primary) == expected
    await_following(primary, *group.replicas)
    assert full_syncs(primary) == 0


def test_a_replica_that_missed_the_takeover_is_referred_by_the_old_primary(group):
    old, (heir, sleeper) = group.primary, group.replicas
    sleeper.stop()
    await_state(heir, "members", 1)
    take_over(heir)
    await_following(heir, old)
    sleeper.start()
    await_following(heir, sleeper)
    assert full_syncs(heir) == 0


def test_two_takeovers_at_once_end_with_one_primary(group):
    fill(group.primary, 10)
    callers = [replica.connect() for replica in group.replicas]
    for caller in callers:
        caller.send("REPLICAOF", "NO", "ONE")
    assert [caller.read() for caller in callers] == ["OK"] * 2
    assert await_one_primary(group.primary, *group.replicas).call("DBSIZE") == 11


def test_a_crash_in_the_middle_of_a_takeover_loses_nothing(group):
    old, (heir, other) = group.primary, group.replicas
    group.links[0].stall()
    fill(old, 10)
    old.kill()
    with other.frozen():
        heir.call("REPLICAOF", "NO", "ONE")
        heir.kill()
    heir.start()
    heir.call("REPLICAOF", "NO", "ONE")  # In case the crash came before the role was stored.
    assert await_one_primary(heir, other).call("DBSIZE") == 11


def test_a_takeover_during_a_full_sync_keeps_the_groups_data(group, start_node):
    old, (heir, other) = group.primary, group.replicas
    fill(old, 2000, value_bytes=5000)
    newcomer = start_node()
    newcomer.call("REPLICAOF", "127.0.0.1", old.port)
    wait_for(lambda: full_syncs(old) == 3)
    with newcomer.frozen():
        take_over(heir)
    newcomer.call("REPLICAOF", "127.0.0.1", heir.port)
    await_following(heir, old, other, newcomer)
    assert newcomer.call("DBSIZE") == 2000


@pytest.mark.parametrize(("whom", "cause"), [(0, "follow itself"), (1, "REPLICAOF|link is down")])
def test_a_primary_told_to_follow_itself_or_its_replica_says_so_and_loses_nothing(group, whom, cause):
    nodes = [group.primary, *group.replicas]
    fill(group.primary, 10)
    assert group.primary.call("REPLICAOF", "127.0.0.1", nodes[whom].port) == "OK"
    group.primary.wait_for_log(cause)
    take_over(nodes[whom])
    assert await_one_primary(*nodes).call("DBSIZE") == 11


def test_detach_leaves_the_group_alone(group):
    primary, (leaver, other) = group.primary, group.replicas
    fill(primary, 10)
    sync(primary, leaver)
    assert leaver.call("REPLICAOF", "NO", "ONE", "DETACHED").code == "ERR"
    assert leaver.pipeline([("REPLICAOF", "NO", "ONE", "DETACH"), ("SET", "own", 1), ("DBSIZE",)]) == [
        "OK",
        "OK",
        11,
    ]
    await_state(primary, "members", 1)
    assert (primary.call("SET", "k", 1), state(other, "role"), state(leaver, "members")) == ("OK", "slave", 0)
