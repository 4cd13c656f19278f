"""maxmemory and its policies."""

import pytest

from harness import Error, wait_for

OOM = Error("OOM command not allowed when used memory > 'maxmemory'.")
VALUE = "v" * 1000
EVICTING = [f"{scope}-{order}" for scope in ("allkeys", "volatile") for order in ("lru", "lfu", "random")]
EVICTING += ["volatile-ttl"]


def used(node):
    return node.info("memory")["used_memory"]


def evicted(node):
    return node.info("stats")["evicted_keys"]


def fill(node, prefix, count, *options):
    assert set(node.pipeline([("SET", f"{prefix}:{n}", VALUE, *options) for n in range(count)])) == {"OK"}


def count_keys(node, prefix):
    return len(node.call("KEYS", f"{prefix}:*"))


def limit_to(node, size):
    assert node.call("CONFIG", "SET", "maxmemory", size) == "OK"


@pytest.mark.parametrize("policy", EVICTING)
def test_a_primary_evicts_to_stay_within_the_limit_and_its_replica_follows(start_pair, policy):
    pair = start_pair(primary={"maxmemory": 200_000}, replica={"maxmemory": 1}, maxmemory_policy=policy)
    fill(pair.primary, "lasting", 50)
    fill(pair.primary, "timed", 500, "EX", 1000)
    wait_for(lambda: used(pair.primary) <= 200_000)
    pair.sync()
    assert used(pair.primary) > 190_000
    assert evicted(pair.primary) == evicted(pair.replica) == 550 - pair.primary.call("DBSIZE")
    assert sorted(pair.replica.call("KEYS", "*")) == sorted(pair.primary.call("KEYS", "*"))
    assert (count_keys(pair.primary, "lasting") == 50) == policy.startswith("volatile")


def test_an_eviction_is_announced_on_every_node(start_pair):
    pair = start_pair(maxmemory_policy="allkeys-lru", notify_keyspace_events="Ee")
    listeners = [node.connect() for node in (pair.primary, pair.replica)]
    for listener in listeners:
        listener.call("SUBSCRIBE", "__keyevent@0__:evicted")
    pair.primary.call("SET", "k", VALUE)
    limit_to(pair.primary, used(pair.primary) - 1)
    assert [listener.read()[2] for listener in listeners] == [b"k", b"k"]


@pytest.mark.parametrize("policy", ["noeviction", "volatile-lru"])
def test_with_nothing_to_evict_only_commands_that_need_memory_are_refused(start_node, policy):
    node = start_node(maxmemory_policy=policy)
    fill(node, "k", 3)
    limit_to(node, used(node) - 1)
    replies = node.pipeline(
        [("SET", "a", 1), ("SADD", "s", 1), ("STRLEN", "k:0"), ("DEL", "k:0"), ("SET", "a", 1)]
    )
    assert replies == [OOM, OOM, len(VALUE), 1, "OK"]


def test_transactions_are_refused_for_memory_as_a_whole(node):
    client = node.connect()
    client.pipeline([("MULTI",), ("SET", "a", 1)])
    limit_to(node, 1)
    assert client.call("EXEC") == Error(f"EXECABORT Transaction discarded because of: {OOM.text}")
    _, queueing, outcome = client.pipeline([("MULTI",), ("SET", "a", 1), ("EXEC",)])
    assert (queueing, outcome.code) == (OOM, "EXECABORT")
    assert client.pipeline([("MULTI",), ("GET", "a"), ("DEL", "a"), ("EXEC",)])[-1] == [None, 0]

    limit_to(node, used(node) + 1)
    assert client.pipeline([("MULTI",), ("SET", "a", VALUE), ("SET", "b", VALUE), ("EXEC",)])[-1] == [
        "OK",
        "OK",
    ]


def test_due_keys_go_before_live_ones_even_without_active_expiry(start_node):
    node = start_node(maxmemory_policy="allkeys-lru", active_expire_strategy="off")
    fill(node, "live", 100)
    fill(node, "due", 100, "PX", 1)
    wait_for(lambda: node.call("EXISTS", "due:99") == 0)
    limit_to(node, used(node) - 50_000)
    wait_for(lambda: node.call("DBSIZE") <= 152)
    assert (evicted(node), count_keys(node, "live")) == (0, 100)


def test_a_lowered_limit_is_worked_off_without_further_commands_but_not_during_a_pause(start_node):
    node = start_node(maxmemory_policy="allkeys-random")
    node.call("MSET", *(word for n in range(20_000) for word in (n, n)))
    node.call("CLIENT", "PAUSE", 100_000, "WRITE")
    limit_to(node, 50_000)
    assert node.call("DBSIZE") == 20_000
    node.call("CLIENT", "UNPAUSE")
    wait_for(lambda: used(node) <= 50_000)
    assert node.call("DBSIZE") > 500


def test_bytes_that_wait_for_a_slow_replica_evict_nothing(start_pair):
    pair = start_pair(maxmemory="1mb", maxmemory_policy="allkeys-lru")
    fill(pair.primary, "page", 300)
    pair.link.stall()
    pair.primary.pipeline([("SET", "blob", "w" * 100_000)] * 100)
    assert (evicted(pair.primary), pair.primary.call("DBSIZE")) == (0, 301)
    pair.link.resume()
    pair.sync()
    assert pair.replica.call("DBSIZE") == 301


def test_frequency_is_kept_only_under_an_lfu_policy(start_node):
    node = start_node(lfu_log_factor=0, lfu_decay_time=0)
    node.call("SET", "old", 1)
    assert node.call("OBJECT", "FREQ", "old").text.startswith("ERR An LFU maxmemory policy is not selected")
    node.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lfu")
    node.pipeline([("SADD", "k", 1), ("SADD", "k", 2, 3, 4), ("SCARD", "k"), ("EXISTS", "k")])
    assert node.pipeline([("OBJECT", "FREQ", "k"), ("OBJECT", "FREQ", "absent")]) == [7, None]


def test_memory_usage_is_what_a_key_adds_to_used_memory(node):
    empty = used(node)
    node.call("SADD", "k", *range(5000))
    assert node.call("MEMORY", "USAGE", "k", "SAMPLES", 0) == used(node) - empty > 5000
    assert node.call("MEMORY", "USAGE", "k", "SAMPLES", -1) == Error("ERR syntax error")
    assert node.call("MEMORY", "USAGE", "absent") is None
    node.call("FLUSHALL")
    assert used(node) == empty
