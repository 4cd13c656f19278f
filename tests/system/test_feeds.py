"""A policy's FEED gets each expiry exactly once, or else counts and logs it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_for
from harness.group import NEVER_MS, await_following, begin, take_over

MEGABYTE = 1 << 20
FAR_MS = 32503680000000


def fields_of(entry):
    return dict(zip(entry[1][::2], entry[1][1::2], strict=True))


def entries(node, feed="out"):
    return [fields_of(entry) for entry in node.call("XRANGE", feed, "-", "+")]


def fed(node):
    return [(entry[b"key"], entry[b"value"]) for entry in entries(node)]


def counts(node):
    stats = node.info("stats")
    return [stats[f"expiry_feed_{name}"] for name in ("entries", "dropped", "oversize")]


def now_ms(node):
    seconds, microseconds = map(int, node.call("TIME"))
    return seconds * 1000 + microseconds // 1000


def fall_due(node, *commands):
    """Runs commands that set TTLs of a few milliseconds at one instant, and waits those out."""
    replies = node.pipeline([("MULTI",), *commands, ("EXEC",)])[-1]
    due_ms = now_ms(node) + 5
    wait_for(lambda: now_ms(node) > due_ms)
    return replies


def restored(node, entry, *read):
    assert node.call("RESTORE", "copy", 0, entry[b"value"], "REPLACE") == "OK"
    return node.call(read[0], "copy", *read[1:])


def govern(node, *options, pattern="job*"):
    assert node.call("LAPSE.POLICY", "SET", pattern, "FEED", "out", *options) == "OK"
    return node


@pytest.fixture
def lazy(start_node):
    return govern(start_node(active_expire_strategy="off"))


@pytest.mark.parametrize("strategy", ["deadline", "sample"])
def test_active_expiry_wakes_readers_on_every_node(start_pair, strategy):
    pair = start_pair(active_expire_strategy=strategy)
    node = govern(pair.primary)
    node.call("XGROUP", "CREATE", "out", "g", "$", "MKSTREAM")
    readers = [begin(each, "XREAD", "BLOCK", 0, "STREAMS", "out", 0) for each in (node, pair.replica)]
    readers.append(begin(node, "XREADGROUP", "GROUP", "g", "c", "BLOCK", 0, "STREAMS", "out", ">"))
    deadline_ms = fall_due(
        node, ("SET", "job", b"\0\xff", "PX", 5), ("SET", "other", 1, "PX", 1), ("PEXPIRETIME", "job")
    )[-1]
    expected = [b"key", b"job", b"type", b"string", b"deadline", b"%d" % deadline_ms, b"value", b"\0\xff"]
    for reader in readers:
        assert [entry[1] for entry in reader.read()[0][1]] == [expected]
    assert counts(node) == [1, 0, 0]


def test_every_command_that_meets_a_due_key_feeds_its_old_value_once(lazy):
    meetings = [
        ("GET", "job"),
        ("KEYS", "*"),
        ("DEL", "job"),
        ("SET", "job", "new"),
        ("LPUSH", "job", "new"),
        ("RENAME", "source", "job"),
        ("COPY", "source", "job"),
        ("SUNIONSTORE", "job", "none"),
        ("BLPOP", "job", 0.001),
        ("EVAL", "return redis.call('GET', 'job')", 0),
        ("EVAL_RO", "return redis.call('GET', 'job')", 0),
    ]
    for number, command in enumerate(meetings):
        fall_due(lazy, ("SET", "source", "new"), ("SET", "job", number, "PX", 1))
        lazy.call(*command)
        assert fed(lazy) == [(b"job", b"%d" % each) for each in range(number + 1)], command


def test_a_deadline_in_the_past_feeds_at_once_and_a_delete_never(node):
    govern(node)
    payload = node.pipeline([("SET", "source", "x"), ("DUMP", "source")])[1]
    started_ms = now_ms(node)
    commands = [
        ("EXPIRE", "job", 0),
        ("PEXPIREAT", "job", 1),
        ("GETEX", "job", "PXAT", 1),
        ("RESTORE", "job", 1, payload, "REPLACE", "ABSTTL"),
        ("SET", "job", "new", "PXAT", 1),
        ("DEL", "job"),
        ("SET", "job", "overwritten"),
        ("RENAME", "job", "elsewhere"),
    ]
    for command in commands:
        node.pipeline([("SET", "job", "old", "PXAT", FAR_MS), command])
    assert fed(node) == [(b"job", b"old")] * 4 + [(b"job", b"new")]
    assert all(started_ms <= int(entry[b"deadline"]) <= now_ms(node) for entry in entries(node))


def test_a_command_on_the_feed_itself_may_meet_a_due_key(lazy):
    fall_due(lazy, *(("SET", f"job{i}", i, "PX", 1) for i in range(3)))
    assert lazy.call("SUNIONSTORE", "out", "job0") == 0
    assert lazy.call("COPY", "out", "job1") == 1
    assert lazy.call("RENAME", "out", "job2") == "OK"
    assert [len(entries(lazy, key)) for key in ("job1", "job2")] == [1, 2]
    assert fed(lazy) == [(b"job2", b"2")]


def test_other_types_come_as_payloads_that_restore(node):
    govern(node)
    cases = {
        b"list": (("RPUSH", "job", "a", 1), ("LRANGE", 0, -1), [b"a", b"1"]),
        b"set": (("SADD", "job", "a"), ("SMEMBERS",), [b"a"]),
        b"zset": (("ZADD", "job", 1.5, "a"), ("ZSCORE", "a"), b"1.5"),
        b"hash": (("HSET", "job", "a", 1), ("HGETALL",), [b"a", b"1"]),
        b"stream": (("XADD", "job", "1-1", "a", 1), ("XRANGE", "-", "+"), [[b"1-1", [b"a", b"1"]]]),
    }
    for kind, (write, read, expected) in cases.items():
        node.pipeline([write, ("PEXPIRE", "job", 1)])
        wait_for(lambda: not node.call("EXISTS", "job"))
        entry = entries(node)[-1]
        assert (entry[b"type"], restored(node, entry, *read)) == (kind, expected)


@pytest.mark.parametrize("strategy", ["deadline", "sample", "off"])
def test_a_hash_that_loses_its_last_fields_is_fed_with_those(start_node, strategy):
    node = govern(start_node(active_expire_strategy=strategy))
    large = [f"f{i}" for i in range(600)]
    ways = [
        [
            ("HSETEX", "job", "PX", 1, "FIELDS", 1, "early", 1),
            ("HSETEX", "job", "PX", 3, "FIELDS", 2, "a", 1, "b", 2),
        ],
        [
            ("HSET", "job", "a", 1, "b", 2, "early", 1),
            ("HPEXPIRE", "job", 1, "FIELDS", 1, "early"),
            ("HPEXPIREAT", "job", FAR_MS, "FIELDS", 1, "a"),
            ("PEXPIRE", "job", 3),
        ],
        [("HSETEX", "job", "PXAT", 1, "FIELDS", 2, "a", 1, "b", 2)],
        [
            ("HSET", "job", "a", 1, "b", 2, "c", 3),
            ("HPEXPIRE", "job", 0, "FIELDS", 1, "c"),
            ("HGETEX", "job", "PXAT", 1, "FIELDS", 3, "a", "b", "a"),
        ],
        # A large hash, whose latest deadline is brought forward.
        [
            ("HSETEX", "job", "PX", 1, "FIELDS", len(large), *(word for name in large for word in (name, 1))),
            ("HSETEX", "job", "PXAT", FAR_MS, "FIELDS", 2, "a", 1, "b", 2),
            ("HPEXPIRE", "job", 3, "FIELDS", 2, "a", "b"),
        ],
    ]
    for count, commands in enumerate(ways, start=1):
        fall_due(node, *commands)
        if strategy == "off":
            node.call("EXISTS", "job")
        wait_for(lambda count=count: node.call("XLEN", "out") == count)
        assert restored(node, entries(node)[-1], "HLEN") == 2
        assert node.call("HMGET", "copy", "a", "b") == [b"1", b"2"]
        assert node.call("HTTL", "copy", "FIELDS", 2, "a", "b") == [-1, -1]
    node.pipeline(
        [("HSET", "job", "a", 1, "b", 2), ("HPEXPIRE", "job", 0, "FIELDS", 1, "a"), ("HDEL", "job", "b")]
    )
    assert counts(node) == [len(ways), 0, 0]


def test_maxlen_keeps_the_newest_and_ids_go_on_from_the_last(pair):
    node = govern(pair.primary, "MAXLEN", 3)
    node.call("XADD", "out", f"{FAR_MS}-0", "key", "", "value", "")
    node.pipeline([("SET", "job", i, "PXAT", 1) for i in range(5)])
    pair.sync()
    assert fed(node) == fed(pair.replica) == [(b"job", b"2"), (b"job", b"3"), (b"job", b"4")]
    assert node.call("XRANGE", "out", "-", "+")[-1][0] == b"%d-5" % FAR_MS


def test_maxlen_counts_the_entries_that_it_takes_from_a_group_unread(node):
    def expire(count):
        node.pipeline([("SET", "job", 1, "PXAT", 1)] * count)
        return counts(node)[1]

    govern(node, "MAXLEN", 10)
    assert expire(20) == 0
    for group, read_count in (("ahead", 10), ("behind", 3)):
        node.call("XGROUP", "CREATE", "out", group, 0)
        node.call("XREADGROUP", "GROUP", group, "c", "COUNT", read_count, "STREAMS", "out", ">")
    assert [expire(2), "had not read" in node.log()] == [0, False]
    govern(node, "MAXLEN", 5)
    assert [expire(1), expire(1), "had not read" in node.log()] == [5, 6, True]


def test_an_oversize_value_is_left_out_and_an_oversize_name_is_counted(node):
    govern(node)
    node.pipeline([("SET", "job", "x" * size, "PXAT", 1) for size in (MEGABYTE, MEGABYTE + 1)])
    node.pipeline([("RPUSH", "job", "x" * MEGABYTE, "y"), ("EXPIRE", "job", 0)])
    node.call("SET", "job" + "x" * MEGABYTE, 1, "PXAT", 1)
    fits, string, collection = entries(node)
    assert len(fits[b"value"]) == MEGABYTE
    assert list(string) == list(collection) == [b"key", b"type", b"deadline", b"oversize"]
    assert MEGABYTE + 1 == int(string[b"oversize"]) < int(collection[b"oversize"])
    assert counts(node) == [3, 1, 2]
    assert "without its value" in node.log()
    assert "name is over 1 MB" in node.log()


@pytest.mark.parametrize("strategy", ["deadline", "sample"])
def test_large_values_that_fall_due_together_are_all_fed(start_node, strategy):
    node = govern(start_node(active_expire_strategy=strategy))
    fall_due(node, *(("SET", f"job{i}", "x" * 100_000, "PX", 1) for i in range(40)))
    wait_for(lambda: node.call("DBSIZE") == 1)
    assert sorted(key for key, _ in fed(node)) == sorted(b"job%d" % i for i in range(40))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (("SET", "out", 1), "not a stream"),
        (("XADD", "out", f"{2**64 - 1}-{2**64 - 1}", "f", 1), "last possible id"),
    ],
)
def test_a_feed_that_cannot_take_entries_counts_them_until_it_is_mended(node, spoil, words):
    govern(node).call(*spoil)
    before = node.call("DUMP", "out")
    node.pipeline([("SET", f"job{i}", 1, "PXAT", 1) for i in range(3)])
    assert (counts(node), node.call("DBSIZE"), node.call("DUMP", "out")) == ([0, 3, 0], 1, before)
    assert node.log().count(words) == 1
    node.pipeline([("DEL", "out"), ("SET", "job", 1, "PXAT", 1)])
    assert fed(node) == [(b"job", b"1")]


def test_a_feed_is_under_no_policy_and_its_own_expiry_is_counted(lazy):
    govern(lazy, "DEFAULT-TTL", 3600, pattern="*")
    lazy.call("LAPSE.POLICY", "SET", "x*", "FEED", "second")
    lazy.pipeline(
        [("XADD", "second", "*", "f", 1), ("SET", "job", "old", "PXAT", 1), ("XADD", "out", "*", "f", 1)]
    )
    assert lazy.pipeline([("TTL", "out"), ("TTL", "second")]) == [-1, -1]
    fall_due(lazy, ("PEXPIRE", "out", 1))
    lazy.call("SET", "job", "new", "PXAT", 1)
    assert (fed(lazy), lazy.call("TTL", "out"), counts(lazy)) == ([(b"job", b"new")], -1, [2, 1, 0])
    assert "has itself expired" in lazy.log()


def test_a_stream_that_becomes_a_feed_loses_its_ttl_and_never_expires_unnoticed(node):
    node.call("LAPSE.POLICY", "SET", "*", "DEFAULT-TTL", 3600)
    node.call("XGROUP", "CREATE", "out", "g", "$", "MKSTREAM")
    assert node.call("TTL", "out") > 0
    assert govern(node).call("TTL", "out") == -1
    node.call("EXPIRE", "out", 0)
    assert counts(node) == [0, 1, 0]


def test_a_flush_takes_due_keys_and_the_feed_alike(lazy):
    fall_due(lazy, ("SET", "job0", 1, "PXAT", 1), ("SET", "job1", 1, "PX", 1))
    assert lazy.pipeline([("FLUSHDB",), ("DBSIZE",)]) == ["OK", 0]
    lazy.call("SET", "job2", 1, "PXAT", 1)
    assert fed(lazy) == [(b"job2", b"1")]


@pytest.mark.parametrize("policy", ["noeviction", "allkeys-lru", "volatile-ttl"])
def test_a_full_node_feeds_what_is_due_spares_the_feed_and_counts_what_it_evicts(lazy, policy):
    reader = begin(lazy, "XREAD", "BLOCK", 0, "STREAMS", "second", 0)
    lazy.call("LAPSE.POLICY", "SET", "task", "FEED", "second")
    fall_due(
        lazy,
        ("SET", "job0", "fed", "PXAT", 1),
        ("SET", "job1", "due", "PX", 1),
        ("SET", "task", "due", "PX", 1),
        ("SET", "job2", "waiting", "PXAT", FAR_MS),
        ("HSET", "job3", "timed", 1, "lasting", 1),
        ("HPEXPIREAT", "job3", FAR_MS, "FIELDS", 1, "timed"),
    )
    lazy.call("EXPIRE", "out", 36000)
    lazy.call("CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", 1)
    assert len(reader.read()[0][1]) == 1
    wait_for(lambda: lazy.call("DEL", "none") == 0 and lazy.call("SET", "more", 1) != "OK")
    evicts = policy != "noeviction"
    assert fed(lazy) == [(b"job0", b"fed"), (b"job1", b"due")]
    assert (counts(lazy), "evicted first" in lazy.log()) == ([3, evicts, 0], evicts)


def test_a_crash_never_parts_an_expiry_from_its_entry(node):
    govern(node)
    node.pipeline([("SET", f"job{i}", i, "PX", 1 + i // 20) for i in range(2000)])
    node.crash_and_start()
    wait_for(lambda: node.call("DBSIZE") == 1)
    assert sorted(fed(node)) == sorted((b"job%d" % i, b"%d" % i) for i in range(2000))


class Consumer:
    """Keeps what it has handled but not acknowledged across a lost connection, as any careful worker does."""

    def __init__(self):
        self.handled, self.owed = [], []

    def work(self, connection, count):
        # What was delivered into a connection that broke is still pending, and comes first.
        start = "0"
        while True:
            if self.owed:
                assert isinstance(connection.call("XACK", "out", "g", *self.owed), int)
                self.owed = []
            if len(self.handled) >= count:
                return
            read = ("XREADGROUP", "GROUP", "g", "c", "COUNT", 1000, "BLOCK", 30_000, "STREAMS", "out", start)
            batch = connection.call(*read)[0][1]
            self.handled += [(fields[b"key"], fields[b"value"]) for fields in map(fields_of, batch)]
            self.owed = [entry[0] for entry in batch]
            start = start if batch else ">"


@pytest.mark.slow
def test_a_group_gets_each_of_100000_expiries_once_while_the_primary_is_replaced(start_group):
    group = start_group(replica_ack_timeout=NEVER_MS)
    old, (heir, other), count = govern(group.primary), group.replicas, 100_000
    held_back = 1000  # These are left to the heir, however late the kill comes.
    jobs = [(b"job:%d" % i, b"value %d" % i) for i in range(count)]
    old.call("XGROUP", "CREATE", "out", "g", "$", "MKSTREAM")
    for first in range(0, count, 10_000):
        old.call("MSET", *(word for job in jobs[first : first + 10_000] for word in job))
    schedule = "for i = ARGV[1], ARGV[2] - 1 do redis.call('PEXPIRE', 'job:' .. i, 1 + i % 3000) end"
    old.call("EVAL", schedule, 0, held_back, count)
    group.links[0].stall()  # So the heir must fetch what only the other replica has confirmed.

    consumer = Consumer()
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(consumer.work, old.connect(), count)
        try:
            wait_for(lambda: len(consumer.handled) >= 1000)
        finally:
            old.process.kill()
        assert isinstance(working.exception(), ConnectionError)
    old.kill()
    take_over(heir)
    old.start()
    heir.call("EVAL", schedule, 0, 0, held_back)
    consumer.work(heir.connect(), count)

    assert sorted(consumer.handled) == sorted(jobs)
    await_following(heir, old, other)
    for node in (heir, old, other):
        size, length, pending = node.pipeline([("DBSIZE",), ("XLEN", "out"), ("XPENDING", "out", "g")])
        assert (size, length, pending[0]) == (1, count, 0)
