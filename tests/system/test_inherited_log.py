"""A node that becomes the primary may hold writes that no other node has."""

import pytest

from harness import wait_for
from harness.group import NEVER_MS, await_state, begin, is_silent, take_over


def restart_with_a_doubtful_write(group):
    primary = group.primary
    group.stall()
    begin(primary, "SET", "doubtful", 1)
    wait_for(lambda: primary.info("keyspace") and primary.info("persistence")["aof_buffer_length"] == 0)
    primary.crash_and_start()
    await_state(primary, "takeover_in_progress", 0)
    return primary


@pytest.fixture
def group(start_group):
    return start_group(replica_ack_timeout=NEVER_MS)


def test_a_restarted_primary_shows_a_write_only_once_a_replica_has_it(group):
    primary = restart_with_a_doubtful_write(group)
    readers = [begin(primary, "GET", "doubtful"), begin(primary, "DBSIZE")]
    assert all(map(is_silent, readers))
    assert primary.call("PING") == "PONG"
    group.links[0].resume()
    assert [reader.read() for reader in readers] == [b"1", 1]
    assert group.replicas[0].call("GET", "doubtful") == b"1"
    group.resume()


def test_an_heir_shows_a_write_only_once_a_replica_has_it(start_group, start_relay):
    door = start_relay(None)
    group = start_group(heir={"replica_announce_port": door.port}, replica_ack_timeout=NEVER_MS)
    old, (heir, other) = group.primary, group.replicas
    door.target_port = heir.port
    door.stall()
    group.links[1].stall()
    assert old.call("SET", "k", 1) == "OK"
    old.kill()
    take_over(heir)
    reader = begin(heir, "GET", "k")
    assert is_silent(reader)
    door.resume()
    assert [reader.read(), other.call("GET", "k")] == [b"1", b"1"]


def test_reads_go_on_once_confirmation_has_failed(group):
    primary = restart_with_a_doubtful_write(group)
    primary.call("CONFIG", "SET", "replica-ack-timeout", 100)
    await_state(primary, "confirmation", "failing")
    assert primary.call("GET", "doubtful") == b"1"
    group.resume()


def test_reads_in_a_group_of_two_do_not_wait(start_group):
    group = start_group(2, replica_ack_timeout=NEVER_MS)
    assert restart_with_a_doubtful_write(group).call("GET", "doubtful") == b"1"
    group.resume()
