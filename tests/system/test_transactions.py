"""MULTI, EXEC and WATCH."""

import pytest

from harness import NULL_ARRAY
from harness.deadlines import BRIEF_MS, act_before_deadline, outlive


def commands(script):
    return [line.split() for line in script.split(";")]


def commits(connection):
    return connection.pipeline(commands("MULTI; PING; EXEC"))[-1] != NULL_ARRAY


@pytest.mark.parametrize(
    "script",
    [
        "EXEC; DISCARD; MULTI; EXEC; MULTI; SET k v; DISCARD; GET k",
        "MULTI; MULTI; WATCH k; SET k v; INCR k; SELECT 1; GET k; EXEC; GET k",
        "MULTI; SET k v; GET; PING; EXEC; GET k",
        "WATCH k; SET k v; MULTI; PING; EXEC; MULTI; PING; EXEC",
        "WATCH k k; SET k v; UNWATCH; MULTI; PING; EXEC",
    ],
)
def test_transactions_answer_as_redis_does(node, oracle, script):
    assert node.connect(3).pipeline(commands(script)) == oracle.connect(3).pipeline(commands(script))


@pytest.mark.parametrize("key", ["here", "there", "nowhere"])
def test_watch_breaks_when_it_does_in_redis(node, oracle, key):
    def survives(server, change):
        server.pipeline(commands("FLUSHALL; SELECT 1; SET there 1; SELECT 0; SET here 1; SET other 1"))
        watcher = server.connect()
        watcher.call("WATCH", key)
        server.pipeline(commands(change))
        return commits(watcher)

    for change in (
        *(f"SET {key} 1", f"DEL {key}", f"EXPIRE {key} 600", f"APPEND {key} 1", f"SET {key} 1; DEL {key}"),
        *(f"RENAME other {key}", f"RENAME {key} other", f"COPY other {key}", f"COPY {key} copy"),
        *(f"SELECT 1; MOVE {key} 0", "FLUSHDB", "SELECT 1; FLUSHDB", "SWAPDB 0 1; SWAPDB 0 1", "SWAPDB 1 2"),
    ):
        assert survives(node, change) == survives(oracle, change), change


def test_watched_key_that_falls_due_aborts_exec_on_a_replica_without_a_del(start_pair):
    pair = start_pair(active_expire_strategy="off")
    watcher = pair.replica.connect()

    def watch_live_key(ttl_ms):
        pair.primary.call("SET", "k", "v", "PX", ttl_ms)
        pair.sync()
        return watcher.pipeline(commands("UNWATCH; WATCH k; EXISTS k"))[-1] == 1

    outlive(act_before_deadline(watch_live_key))
    assert not commits(watcher)
    assert watcher.call("DBSIZE") == 1


def test_deleting_a_key_that_was_due_at_watch_aborts_nothing(start_node):
    node = start_node(active_expire_strategy="off")
    node.call("SET", "k", "v", "PX", BRIEF_MS)
    outlive(BRIEF_MS)
    watcher = node.connect()
    watcher.call("WATCH", "k")
    assert node.pipeline(commands("DBSIZE; DEL k; DBSIZE")) == [1, 0, 0]
    assert commits(watcher)


def test_sentinels_block_promotes_a_replica_and_drops_its_clients(pair):
    bystander = pair.replica.connect()
    bystander.call("SUBSCRIBE", "c")
    block = "MULTI; SLAVEOF NO ONE; CONFIG REWRITE; CLIENT KILL TYPE normal; CLIENT KILL TYPE pubsub; EXEC"
    promoted, _, normal_count, pubsub_count = pair.replica.pipeline(commands(block))[-1]
    assert (promoted, normal_count, pubsub_count) == ("OK", 0, 1)
    assert bystander.read_until_closed() == b""
    assert pair.replica.info()["role"] == "master"
