"""CLIENT TRACKING: a client-side cache hears of every change, and of every deadline."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis.cache import CacheConfig

from harness import Push, wait_for
from harness.deadlines import act_before_deadline, outlive
from harness.group import is_silent

EVERYTHING = Push([b"invalidate", None])


def invalidation(*keys):
    return Push([b"invalidate", [key.encode() for key in keys]])


def tracker(node, *options):
    connection = node.connect(protocol=3)
    assert connection.call("CLIENT", "TRACKING", "ON", *options) == "OK"
    return connection


def heard(connection):
    """All that the node has sent, or owes."""
    connection.send("ECHO", "end")
    return list(iter(connection.read, b"end"))


def transcript(node, script):
    """Runs lines such as "a GET k", and gives what a and b have been sent after each."""
    connections = {"a": node.connect(protocol=3), "b": node.connect(protocol=3)}
    lines = []
    for line in script.split("; "):
        name, *commands = line.split(" ", 1)
        for command in commands[0].split(", "):
            connections[name].send(*command.split())
        own = heard(connections[name])
        lines.append((line, own + heard(connections[name]), heard(connections["b" if name == "a" else "a"])))
    return lines


ON = "a CLIENT TRACKING ON"
SCRIPTS = [
    f"{ON}; a GET k; b SET k 1; b SET k 2; a MGET k j; b MSET j 1 k 3; a GET k; a SET k 4",
    f"{ON}; b MSET k 1 j 1; a MGET k j; b RENAME k j; a MGET k j; b COPY j k; a TTL j; b EXPIRE j 99",
    f"{ON}; a ZUNION 2 k j; b ZADD j 1 x; a SINTERCARD 9 k; b SADD k x; a HGET h f; b HSET h f 1 g 2",
    f"{ON}; a GET k; b SELECT 1; b SET k 1; a GET k; b FLUSHALL; b SET k 1; b FLUSHDB; b FLUSHDB",
    f"{ON}; a GET k; a MULTI, INCR k, GET j, EXEC; b SET j 1; a INCR n; b INCR n",
    f"{ON} NOLOOP; a GET k; a SET k 1; b SET k 2; a MULTI, SET k 3, GET k, EXEC; b SET k 4",
    f"{ON} NOLOOP; a GET k; a EVAL return(redis.call('incr','k')) 0; a GET k; b SET k 1",
    f"{ON} OPTIN; a GET k; a CLIENT CACHING YES, CLIENT TRACKINGINFO, GET j, GET i; b MSET i 1 j 1 k 1",
    f"{ON} OPTIN; a CLIENT CACHING YES, MULTI, GET i, GET j, EXEC, GET k; b MSET i 1 j 1 k 1",
    f"{ON} OPTOUT; a CLIENT CACHING NO, GET j, GET k; a CLIENT CACHING NO, GET, GET i; b MSET i 1 j 1 k 1",
    f"{ON} BCAST PREFIX p: PREFIX q:; b MSET p:2 1 p:1 1 r 1 p:2 2; b SET q: 1; a CLIENT TRACKINGINFO",
    f"{ON} BCAST NOLOOP; a SET k 1; b SET k 2; b FLUSHALL; a CLIENT TRACKINGINFO; a CLIENT GETREDIR",
    f"{ON}; a GET k; a CLIENT TRACKING OFF; b SET k 1; a CLIENT GETREDIR; a CLIENT TRACKINGINFO",
    f"{ON}; a GET k; a RESET; a HELLO 4; b SET k 1; a CLIENT GETREDIR",
    f"{ON} PREFIX p; {ON} BCAST OPTIN; {ON} OPTIN OPTOUT; {ON} REDIRECT 999; {ON} REDIRECT x; {ON} PREFIX",
    f"a CLIENT CACHING YES; {ON} OPTIN; {ON} OPTOUT; {ON} BCAST; a CLIENT CACHING NO; a CLIENT CACHING x",
    f"{ON} BCAST PREFIX ab PREFIX a; {ON} BCAST PREFIX ab; {ON} BCAST PREFIX abc; {ON}; a CLIENT TRACKING x",
]


def test_every_mode_does_as_redis_does(node, oracle):
    for script in SCRIPTS:
        assert transcript(node, script) == transcript(oracle, script)
        for server in (node, oracle):
            server.call("FLUSHALL")


def test_a_resp2_subscriber_gets_redirected_invalidations_until_it_goes(node):
    target = node.connect()
    target_id = target.call("CLIENT", "ID")
    target.call("SUBSCRIBE", "__redis__:invalidate")
    reader = tracker(node, "REDIRECT", target_id)
    reader.call("GET", "key")
    node.call("SET", "key", 1)
    assert target.read() == [b"message", b"__redis__:invalidate", [b"key"]]
    node.call("FLUSHALL")
    assert target.read() == [b"message", b"__redis__:invalidate", None]

    reader.call("GET", "key")
    assert node.call("CLIENT", "KILL", "ID", target_id) == 1
    node.call("SET", "key", 2)
    assert heard(reader) == [Push([b"tracking-redir-broken", target_id])]
    assert b"broken_redirect" in reader.call("CLIENT", "TRACKINGINFO")[b"flags"].items
    assert {b"flags=tR", b"redir=%d" % target_id} <= set(reader.call("CLIENT", "INFO").data.split())


def test_a_script_tracks_the_keys_that_it_reads_and_not_those_that_it_declares(node):
    reader = tracker(node)
    reader.call("EVAL_RO", "return redis.call('get', 'read')", 1, "declared")
    node.call("MSET", "declared", 1, "read", 1)
    assert heard(reader) == [invalidation("read")]


def test_a_served_blocking_command_is_answered_before_what_it_invalidates(node):
    reader = tracker(node)
    reader.call("LLEN", "to")
    reader.send("BLMOVE", "from", "to", "LEFT", "LEFT", 0)
    wait_for(lambda: node.info()["blocked_clients"] == 1)
    node.call("RPUSH", "from", "item")
    assert heard(reader) == [b"item", invalidation("to")]


def test_swapping_databases_and_a_full_sync_invalidate_everything(pair, start_node):
    readers = [tracker(pair.primary), tracker(pair.replica)]
    pair.primary.call("SWAPDB", 0, 1)
    assert [reader.read() for reader in readers] == [EVERYTHING, EVERYTHING]
    pair.replica.call("REPLICAOF", "127.0.0.1", start_node().port)
    assert readers[1].read() == EVERYTHING


def test_the_table_keeps_to_its_limit_by_invalidating(start_node):
    node = start_node(tracking_table_max_keys=30)
    readers = [tracker(node) for _ in range(3)]
    for number, reader in enumerate(readers):
        reader.call("MGET", *(f"{number}:{key}" for key in range(100)))
    wait_for(lambda: node.info()["tracking_total_keys"] == 30)
    node.call("CONFIG", "SET", "tracking-table-max-keys", 5)
    wait_for(lambda: node.info()["tracking_total_keys"] == 5)
    assert sum(len(heard(reader)) for reader in readers) == 295
    assert node.info()["tracking_clients"] == 3


def test_a_key_that_never_changes_does_not_gather_departed_clients(node):
    tracker(node).call("GET", "key")
    passer = node.connect(protocol=3)
    passer.pipeline([("CLIENT", "TRACKING", "ON"), ("GET", "key"), ("CLIENT", "TRACKING", "OFF")] * 100)
    assert node.info()["tracking_total_items"] <= 4


def test_too_many_prefixes_are_refused(node):
    prefixes = [word for number in range(1025) for word in ("PREFIX", f"{number}:")]
    assert "1024 prefixes" in node.call("CLIENT", "TRACKING", "ON", "BCAST", *prefixes).text
    tracker(node, "BCAST", *prefixes[2:])
    assert node.info()["tracking_total_prefixes"] == 1024


@pytest.mark.parametrize("options", [(), ("BCAST",)])
def test_a_cut_off_replica_and_a_paused_primary_invalidate_at_the_deadline(pair, options):
    readers = []

    def read_while_alive(ttl_ms):
        pair.primary.call("CLIENT", "UNPAUSE")
        pair.link.resume()
        pair.primary.call("SET", "key", "value", "PX", ttl_ms)
        pair.sync()
        pair.link.stall()
        pair.primary.call("CLIENT", "PAUSE", 600_000, "WRITE")
        readers[:] = [tracker(node, *options) for node in (pair.primary, pair.replica)]
        return all(reader.call("GET", "key") == b"value" for reader in readers)

    act_before_deadline(read_while_alive)
    for reader in readers:
        assert reader.read() == invalidation("key")
        assert reader.pipeline([("GET", "key"), ("DBSIZE",)]) == [None, 1]


@pytest.mark.parametrize("field_count", [1, 2000])
def test_a_field_is_invalidated_at_its_deadline_though_an_earlier_one_is_still_stored(
    start_pair, field_count
):
    pair = start_pair(primary={"active_expire_strategy": "off"})
    pair.primary.call("HSET", "hash", *(word for field in range(field_count) for word in (field, "value")))
    reader = None

    def read_while_alive(ttl_ms):
        nonlocal reader
        pair.primary.call("HSET", "hash", "early", 1, "late", 1)
        pair.primary.call("HPEXPIRE", "hash", ttl_ms, "FIELDS", 1, "late")
        pair.primary.call("HPEXPIRE", "hash", 1, "FIELDS", 1, "early")
        pair.sync()
        outlive(1)
        reader = tracker(pair.replica)
        return reader.call("HMGET", "hash", "early", "late") == [None, b"1"]

    act_before_deadline(read_while_alive)
    assert reader.read() == invalidation("hash")
    assert reader.call("HGET", "hash", "late") is None


def test_a_replica_that_takes_back_a_wrong_clock_invalidates_what_it_hid(start_pair):
    pair = start_pair(replica={"skew_ms": 0})
    pair.primary.call("SET", "key", "alive", "EX", 600)
    pair.sync()
    pair.link.stall()
    pair.replica.stop()
    pair.replica.gain_time(3_600_000)
    pair.replica.start()
    reader = tracker(pair.replica)
    assert reader.call("GET", "key") is None
    pair.link.resume()
    assert reader.read() == EVERYTHING
    assert reader.call("GET", "key") == b"alive"


def test_the_read_after_an_invalidation_waits_for_the_write_to_be_confirmed(start_pair):
    pair = start_pair(replica_acks=1, replica_ack_timeout=30_000)
    reader = tracker(pair.primary)
    assert reader.call("GET", "key") is None
    pair.link.stall()
    pair.primary.connect().send("SET", "key", "new")
    assert reader.read() == invalidation("key")
    reader.send("GET", "key")
    assert is_silent(reader)
    pair.link.resume()
    assert reader.read() == b"new"


@pytest.mark.parametrize("role", ["primary", "replica"])
def test_the_cache_of_redis_py_follows_writes_and_deadlines(pair, role):
    node = getattr(pair, role)
    client = node.client(protocol=3, cache_config=CacheConfig())
    pair.primary.call("SET", "key", "old")
    pair.sync()
    assert [client.get("key") for _ in range(10)] == [b"old"] * 10
    assert node.info()["keyspace_hits"] == 1
    pair.primary.call("SET", "key", "new")
    wait_for(lambda: client.get("key") == b"new")
    pair.primary.call("PEXPIRE", "key", 200)
    pair.sync()
    pair.link.stall()
    wait_for(lambda: client.get("key") is None)


def test_no_cache_is_left_stale_by_concurrent_reads_writes_and_deadlines(start_pair):
    pair = start_pair(tracking_table_max_keys=20)

    def absorb(cache, message):
        for key in message.items[1]:
            cache.pop(key, None)

    def read(seed):
        node, draw, cache = (pair.primary, pair.replica)[seed % 2], random.Random(seed), {}
        reader = tracker(node, *(["BCAST"] if seed > 3 else []))
        for _ in range(40):
            keys = [b"%d" % draw.randrange(30) for _ in range(10)]
            for key in keys:
                reader.send("GET", key)
            for key in keys:
                while isinstance(reply := reader.read(), Push):
                    absorb(cache, reply)
                cache[key] = reply
        return reader, cache

    def write():
        writer, draw = pair.primary.connect(), random.Random(0)
        for value in range(200):
            writer.call("SET", draw.randrange(30), value, *draw.choice([(), ("PX", 5)]))

    with ThreadPoolExecutor(7) as pool:
        writing = pool.submit(write)
        caches = list(pool.map(read, range(6)))
        writing.result()
    wait_for(lambda: pair.primary.info()["db0"]["expires"] == 0)
    pair.sync()
    for reader, cache in caches:
        for message in heard(reader):
            absorb(cache, message)
        assert cache == {key: pair.primary.call("GET", key) for key in cache}
