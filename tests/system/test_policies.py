"""LAPSE.POLICY: which policy holds, where it is kept, and what JITTER and DEFAULT-TTL do."""

import itertools

import pytest

from harness import LAPSE, Error, run, sync, wait_for
from harness.data import contents
from harness.group import await_members, begin, take_over
from harness.tampering import tamper

FAR_MS = 32503680000000


def put(node, pattern, *options):
    assert node.call("LAPSE.POLICY", "SET", pattern, *options) == "OK"


def listed(node, db=0):
    return node.connect(3).pipeline([("SELECT", db), ("LAPSE.POLICY", "LIST")])[1]


def patterns(node, db=0):
    return [policy[b"pattern"].decode() for policy in listed(node, db)]


def atomically(node, *commands):
    """Their replies. Time stands still meanwhile, so a PTTL among them is exact."""
    return node.pipeline([("MULTI",), *commands, ("EXEC",)])[-1]


def hours_left(node, key):
    ttl = node.call("TTL", key)
    return ttl if ttl < 0 else round(ttl / 3600)


def test_a_policy_is_set_replaced_whole_and_deleted_in_its_own_database(node):
    put(node, "a:*", "feed", "out", "maxlen", 9, "default-ttl", 60, "jitter", 10)
    whole = {b"pattern": b"a:*", b"jitter": 10, b"default-ttl": 60, b"feed": b"out", b"maxlen": 9}
    assert (listed(node), listed(node, 1)) == ([whole], [])
    put(node, "a:*", "JITTER", 100)
    assert listed(node) == [dict.fromkeys(whole) | {b"pattern": b"a:*", b"jitter": 100}]
    assert node.pipeline([("LAPSE.POLICY", "DEL", pattern) for pattern in ("a:1", "a:*", "a:*")]) == [0, 1, 0]
    assert listed(node) == []


def test_a_policy_past_a_limit_is_refused_and_changes_nothing(node):
    node.call("SET", "string", "x")
    refusals = {
        ("",): "a pattern has from 1 to 256 bytes",
        ("x" * 257,): "a pattern has from 1 to 256 bytes",
        ("*", "JITTER", 0): "from 1 to 100",
        ("*", "JITTER", 101): "from 1 to 100",
        ("*", "JITTER", "1.5"): "from 1 to 100",
        ("*", "DEFAULT-TTL", 2**32): "from 1 to 4294967295",
        ("*", "FEED", ""): "a feed's name has from 1 to 256 bytes",
        ("*", "FEED", "out", "MAXLEN", -1): "MAXLEN takes",
        ("*", "FEED", "string"): "WRONGTYPE",
        ("*", "MAXLEN", 1): "syntax error",
        ("*", "JITTER"): "syntax error",
        ("*", "JITTER", 1, "JITTER", 2): "syntax error",
    }
    for words, complaint in refusals.items():
        assert complaint in node.call("LAPSE.POLICY", "SET", *words).text, words
    assert listed(node) == []
    for number in [*range(64), 0]:
        put(node, f"{number:0256}")
    assert node.call("LAPSE.POLICY", "SET", "*") == Error("ERR a database has at most 64 policies")


def test_the_narrowest_pattern_wins_whatever_the_order_of_setting(node):
    winners = {
        r"a:\*b*": "a:*b",
        "a:b": "a:b",
        "a:b*": "a:bc",
        "a:*:z": "a:x:z",
        "a:*": "a:x",
        "a:?": None,
        "*:long-suffix": "b:long-suffix",
        "*": "b",
    }
    ranked = list(enumerate(winners, start=1))
    for order in (ranked, reversed(ranked)):
        for hours, pattern in order:
            put(node, pattern, "DEFAULT-TTL", hours * 3600)
        assert patterns(node) == list(winners)
        for hours, key in enumerate(winners.values(), start=1):
            if key:
                node.call("SET", key, 1)
                assert hours_left(node, key) == hours, key
        node.pipeline([("LAPSE.POLICY", "DEL", pattern) for pattern in winners])


def test_a_lone_star_takes_the_empty_name_as_it_does_in_keys(node):
    put(node, "*", "DEFAULT-TTL", 3600)
    node.call("SET", "", "v")
    assert (node.call("KEYS", "*"), hours_left(node, "")) == ([b""], 1)


def test_a_policy_without_options_exempts_its_keys(node):
    put(node, "*", "DEFAULT-TTL", 3600, "JITTER", 10)
    put(node, "lock:*")
    node.call("SET", "lock:1", 1)
    assert node.call("TTL", "lock:1") == -1
    assert atomically(node, ("PEXPIRE", "lock:1", 10**9), ("PTTL", "lock:1"))[1] == 10**9


def test_only_an_administrator_of_the_primary_governs(pair):
    node = pair.primary
    node.call("ACL", "SETUSER", "app", "on", "nopass", "~*", "+@read", "+@write", "+@keyspace", "+@stream")
    node.call("ACL", "SETUSER", "admin", "on", "nopass", "+@admin")
    commands = [("LAPSE.POLICY", "SET", "*"), ("LAPSE.POLICY", "DEL", "*"), ("LAPSE.POLICY", "LIST")]
    assert {reply.code for reply in node.connect().pipeline([("AUTH", "app", ""), *commands])[1:]} == {
        "NOPERM"
    }
    assert node.connect().pipeline([("AUTH", "admin", ""), *commands])[1:] == ["OK", 1, []]
    assert "not allowed from script" in node.call("EVAL", "redis.call('LAPSE.POLICY', 'SET', '*')", 0).text
    assert [reply.code for reply in pair.replica.pipeline(commands[:2])] == ["READONLY"] * 2


def test_policies_stay_with_their_database_number_through_flushes_and_swaps(node):
    put(node, "*", "DEFAULT-TTL", 3600)
    node.pipeline([("FLUSHDB",), ("FLUSHALL",)])
    atomically(node, ("SET", "before", 1), ("SWAPDB", 0, 1), ("SET", "after", 1))
    assert (patterns(node), patterns(node, 1)) == (["*"], [])
    assert hours_left(node, "after") == 1
    node.pipeline([("SELECT", 1), ("SET", "free", 1)])
    assert (hours_left(node, "before"), hours_left(node, "free")) == (1, -1)


def test_policies_last_through_the_log_a_snapshot_a_full_sync_and_a_takeover(pair, start_node):
    primary = pair.primary
    put(primary, "saved:*", "JITTER", 5, "DEFAULT-TTL", 3600, "FEED", "out", "MAXLEN", 7)
    put(primary, "gone")
    primary.call("SAVE")
    primary.connect().pipeline([("SELECT", 3), ("LAPSE.POLICY", "SET", "logged:*", "JITTER", 1)])
    primary.call("LAPSE.POLICY", "DEL", "gone")
    expected = listed(primary), listed(primary, 3)
    assert list(map(len, expected)) == [1, 1]
    primary.crash_and_start()
    late = start_node()
    put(late, "its own")
    late.call("REPLICAOF", "127.0.0.1", primary.port)
    sync(primary, pair.replica, late)
    for node in (primary, pair.replica, late):
        assert (listed(node), listed(node, 3)) == expected
    take_over(late)
    late.call("SET", "saved:1", 1)
    assert hours_left(late, "saved:1") == 1


def test_lapse_verify_and_lapse_log_show_policies(pair):
    put(pair.primary, "same", "JITTER", 5, "DEFAULT-TTL", 60, "FEED", "feed-a", "MAXLEN", 7)
    put(pair.primary, "name-a")
    pair.primary.call("SET", "same", 1)
    pair.sync()
    verify = (LAPSE, "verify", f"127.0.0.1:{pair.primary.port}")
    assert run(*verify).stdout.startswith("Equal: 1 key ")
    pair.replica.stop()
    text = run(LAPSE, "log", pair.primary.folder).stdout
    assert "db0 policy-put same jitter=5 default-ttl=60 feed=feed-a maxlen=7\n" in text
    tamper(pair.replica.folder, {b"feed-a": b"feed-b", b"name-a": b"name-b"})
    pair.replica.start()
    await_members(pair.primary, pair.replica)
    assert [line.split(": ")[1] for line in run(*verify).stdout.splitlines()[:-1]] == [
        'db 0 policy "name-a" is missing',
        'db 0 policy "name-b" is not on the primary',
        'db 0 policy "same" has another value',
    ]


def test_jitter_spreads_every_relative_ttl_over_its_range_and_no_absolute_one(pair):
    node, ttl_s = pair.primary, 100_000
    put(node, "k*", "JITTER", 20)
    node.call("SET", "source", 1)
    payload, ttl_ms = node.call("DUMP", "source"), ttl_s * 1000
    relative = [
        ("SET", "k", 1, "EX", ttl_s),
        ("SET", "k", 1, "PX", ttl_ms),
        ("SETEX", "k", ttl_s, 1),
        ("PSETEX", "k", ttl_ms, 1),
        ("EXPIRE", "k", ttl_s),
        ("PEXPIRE", "k", ttl_ms),
        ("GETEX", "k", "EX", ttl_s),
        ("RESTORE", "k", ttl_ms, payload, "REPLACE"),
        ("EVAL", "redis.call('EXPIRE', 'k', ARGV[1])", 0, ttl_s),
    ]
    for command in relative:
        drawn = atomically(node, *[command, ("PTTL", "k")] * 200)[1::2]
        assert ttl_ms <= min(drawn) < ttl_ms * 1.05, command
        assert ttl_ms * 1.15 < max(drawn) <= ttl_ms * 1.2, command
    absolute = [
        ("SET", "k", 1, "PXAT", FAR_MS),
        ("EXPIREAT", "k", FAR_MS // 1000),
        ("GETEX", "k", "PXAT", FAR_MS),
        ("RESTORE", "k", FAR_MS, payload, "REPLACE", "ABSTTL"),
        ("SET", "k", 2, "KEEPTTL"),
    ]
    for command in absolute:
        assert node.pipeline([command, ("PEXPIRETIME", "k")])[1] == FAR_MS, command
    assert atomically(node, ("EXPIRE", "source", ttl_s), ("PTTL", "source"))[1] == ttl_ms
    node.pipeline([("SET", f"k{i}", i, "EX", ttl_s) for i in range(50)])
    pair.sync()
    assert contents(pair.replica) == contents(node)


def test_jitter_reaches_hash_fields_and_never_passes_the_latest_deadline(node):
    put(node, "*", "JITTER", 100)
    node.pipeline([("HSET", "h", "f", 1), ("SET", "k", 1)])
    replies = atomically(
        node, *[("HPEXPIRE", "h", 10**9, "FIELDS", 1, "f"), ("HPTTL", "h", "FIELDS", 1, "f")] * 9
    )
    drawn = set(itertools.chain(*replies[1::2]))
    assert len(drawn) > 1
    assert 10**9 <= min(drawn) <= max(drawn) <= 2 * 10**9
    node.pipeline([("PEXPIRE", "k", 2**63 - 10**13), ("HPEXPIRE", "h", 2**46 - 10**13, "FIELDS", 1, "f")])
    assert 2**63 - 10**13 < node.call("PEXPIRETIME", "k") < 2**63
    assert 2**46 - 10**13 < node.call("HPEXPIRETIME", "h", "FIELDS", 1, "f")[0] < 2**46
    assert node.pipeline([("PEXPIRE", "k", 0), ("EXISTS", "k")]) == [1, 0]


def test_every_write_that_leaves_a_key_without_a_ttl_gives_it_the_default(pair):
    node = pair.primary
    sources = [("SET", "string", 1), ("RPUSH", "list", 1, 2), ("SADD", "set", 1, 2), ("ZADD", "zset", 1, 1)]
    put(node, "k*", "DEFAULT-TTL", 3600)
    node.pipeline(sources)
    timed = ("SET", "k", 1, "EX", 36000)
    ways = [
        [("SET", "k", 1)],
        [("SET", "k", 1, "KEEPTTL")],
        [timed, ("SET", "k", 2)],
        [timed, ("PERSIST", "k")],
        [timed, ("GETEX", "k", "PERSIST")],
        [("MSET", "k0", 1, "k", 1, "other", 1)],
        [("INCR", "k")],
        [("APPEND", "k", 1)],
        [("SETBIT", "k", 1, 1)],
        [("PFADD", "k", 1)],
        [("LPUSH", "k", 1, 2)],
        [("HSETEX", "k", "EX", 36000, "FIELDS", 1, "f", 1)],
        [("XADD", "k", "*", "f", 1)],
        [("XGROUP", "CREATE", "k", "g", "$", "MKSTREAM")],
        [("RENAME", "string", "k")],
        [timed, ("COPY", "list", "k", "REPLACE")],
        [("SELECT", 1), ("SET", "k", 1), ("MOVE", "k", 0), ("SELECT", 0)],
        [("RESTORE", "k", 0, node.call("DUMP", "zset"))],
        [timed, ("SUNIONSTORE", "k", "set")],
        [("ZRANGESTORE", "k", "zset", 0, -1)],
        [("SORT", "list", "STORE", "k")],
        [("BITOP", "NOT", "k", "string")],
        [("LMOVE", "list", "k", "LEFT", "LEFT")],
        [("SMOVE", "set", "k", 1)],
        [("EVAL", "redis.call('ZADD', 'k', 1, 1) redis.call('SELECT', 1) error('late')", 0)],
        [("MULTI",), ("SADD", "k", 1), ("SET", "other", 1), ("EXEC",)],
    ]
    for commands in ways:
        deadline_ms = node.pipeline([*sources, ("DEL", "k"), *commands, ("PEXPIRETIME", "k")])[-1]
        assert hours_left(node, "k") == 1, commands
        pair.sync()
        assert pair.replica.call("PEXPIRETIME", "k") == deadline_ms
    assert node.call("TTL", "other") == -1


def test_a_default_never_replaces_a_ttl_and_waits_for_the_next_write_of_an_older_key(node):
    node.call("SADD", "old", 1)
    put(node, "*", "DEFAULT-TTL", 3600)
    node.pipeline(
        [("SET", "k", 1, "PXAT", FAR_MS), ("INCR", "k"), ("SET", "k", 1, "KEEPTTL"), ("RENAME", "k", "l")]
    )
    assert node.call("PEXPIRETIME", "l") == FAR_MS
    assert node.pipeline([("SCARD", "old"), ("TTL", "old")]) == [1, -1]
    node.call("SADD", "old", 2)
    assert hours_left(node, "old") == 1


def test_a_default_waits_for_the_end_of_a_transaction_or_script(node):
    put(node, "*", "DEFAULT-TTL", 3600)
    assert atomically(node, ("INCR", "a"), ("TTL", "a"), ("EXPIRE", "a", 36000, "NX")) == [1, -1, 1]
    assert node.call("EVAL", "redis.call('INCR', 'b') return redis.call('EXPIRE', 'b', 36000, 'NX')", 0) == 1
    assert node.pipeline([("INCR", "c"), ("EXPIRE", "c", 36000, "NX")]) == [1, 0]
    assert [hours_left(node, key) for key in "abc"] == [10, 10, 1]


def test_a_default_reaches_the_target_of_a_blocked_move_and_has_jitter(node):
    put(node, "k*", "DEFAULT-TTL", 360_000, "JITTER", 50)
    mover = begin(node, "BLMOVE", "source", "k", "LEFT", "LEFT", 0)
    node.call("LPUSH", "source", 1)
    assert mover.read() == b"1"
    assert 100 <= hours_left(node, "k") <= 150
    node.call("MSET", *(word for i in range(50) for word in (f"k{i}", 1)))
    assert len({hours_left(node, f"k{i}") for i in range(50)}) > 10


@pytest.mark.parametrize("last", [("LAPSE.POLICY", "DEL", "*"), ("REPLICAOF", "127.0.0.1")])
def test_a_transaction_that_ends_a_policys_reach_is_settled_first(node, free_port, last):
    put(node, "*", "DEFAULT-TTL", 3600, "FEED", "out")
    ending = (*last, free_port()) if last[0] == "REPLICAOF" else last
    atomically(node, ("SET", "k", 1), ("SET", "over", 1, "PXAT", 1), ending)
    wait_for(lambda: "stream-add out" in run(LAPSE, "log", node.folder).stdout)
    node.crash_and_start()
    assert (hours_left(node, "k"), node.call("XLEN", "out")) == (1, 1)
