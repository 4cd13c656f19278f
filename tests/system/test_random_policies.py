"""Random commands of every family, under policies and TTLs that run out meanwhile.

LAPSE_SEEDS=100 tries more of them.
"""

import os
from collections import Counter
from itertools import pairwise

import pytest

from generators import MAKERS, Command, Draw, hashes, lists, step, streams, zsets
from generators.draw import DATABASES
from harness import LAPSE, encode, run
from harness.group import await_members

SEEDS = range(int(os.environ.get("LAPSE_SEEDS", "1")))
BATCHES, STEPS_PER_BATCH = 30, 100
STRATEGIES = ["deadline", "sample", "off"]
# Runs the commands in ARGV, each after its length, and then fails if there is one word more.
SCRIPT = """
local at = 1
while at < #ARGV do
    redis.pcall(unpack(ARGV, at + 1, at + ARGV[at]))
    at = at + 1 + ARGV[at]
end
return ARGV[at] and error('on purpose')
"""


def any_key(draw):
    return draw.choice([hashes.key, lists.key, streams.key, zsets.key, Draw.key])(draw)


def shorten(draw):
    ttl_ms = draw.choice([0, 1, 1, 3, 10])
    if draw.chance(0.5):
        return [Command("PEXPIRE", any_key(draw), ttl_ms)]
    names = [*hashes.FIELDS, *(f"f{i}" for i in range(draw.choice([20, 600]))), "surplus"]
    names = names if draw.chance(0.5) else draw.sample(names, len(names) // 2)
    return [Command("HPEXPIRE", hashes.key(draw), ttl_ms, "FIELDS", len(names), *names)]


def restore(draw):
    source = "local payload = redis.call('DUMP', KEYS[1]) redis.call('RESTORE', KEYS[2], ARGV[1], payload, "
    source += draw.choice(["'REPLACE')", "'REPLACE', 'ABSTTL')"])
    return [Command("EVAL", source, 2, any_key(draw), any_key(draw), draw.choice([0, 1, 5]))]


def script(draw):
    commands = [command for _ in range(draw.randint(1, 6)) for command in draw.choice(DATA_MAKERS)(draw)]
    words = [word for command in commands for word in (len(command.words), *command.words)]
    return [Command(draw.choice(["EVAL", "EVAL", "EVAL_RO"]), SCRIPT, 0, *words, *draw.options("x", most=1))]


def interrupt(draw):
    """A transaction with a command that is not about data in its midst."""
    words = draw.choice(
        [
            ("WAIT", 0, 1),
            ("WAITAOF", 0, 0, 1),
            ("ROLE",),
            ("INFO", "all"),
            ("PUBLISH", "channel", ""),
            ("BGSAVE",),
            ("CLIENT", "PAUSE", 1, "WRITE"),
            ("CONFIG", "SET", "active-expire-strategy", draw.choice(STRATEGIES)),
            ("REPLICAOF", "NO", "ONE"),
            ("LAPSE.FORECAST", "ALL"),
        ]
    )
    before, after = ([*draw.choice(DATA_MAKERS)(draw), *shorten(draw)] for _ in range(2))
    return [Command("MULTI"), *before, Command(*words), *after, Command("EXEC")]


def block(draw, feed):
    return draw.choice(
        [
            ("BLMOVE", lists.key(draw), any_key(draw), "LEFT", "RIGHT", 0.01),
            ("BLPOP", lists.key(draw), draw.key(), 0.01),
            ("BZPOPMIN", zsets.key(draw), 0.01),
            ("XREAD", "BLOCK", 10, "STREAMS", feed, streams.key(draw), "$", "$"),
        ]
    )


DATA_MAKERS = [*MAKERS, *hashes.DEADLINE_MAKERS, *[shorten] * 15]
ALL_MAKERS = [*DATA_MAKERS, *[restore, script, script] * 3, interrupt]


def govern(node, *feed):
    for db in DATABASES:
        policies = [("*", "JITTER", 100, "DEFAULT-TTL", 3600), ("a*", "DEFAULT-TTL", 1)]
        commands = [("LAPSE.POLICY", "SET", *policy, "FEED", *feed) for policy in policies]
        assert node.pipeline([("SELECT", db), *commands]) == ["OK"] * 3


def has_word(words, *starts):
    return any(isinstance(word, str) and word.upper().startswith(starts) for word in words)


def run_batch(draw, writer, waiters, feed, *unwanted):
    """Only the waiters block. What the writer has pushed for itself may be gone when it pops."""
    commands = [command.words for _ in range(STEPS_PER_BATCH) for command in step(draw, ALL_MAKERS)]
    for waiter in waiters:
        waiter.send_bytes(encode("SELECT", draw.choice(DATABASES)) + encode(*block(draw, feed)))
    unwanted += ("BL", "BR", "BZ")
    writer.pipeline([*(words for words in commands if not has_word(words, *unwanted)), ("DISCARD",)])
    for waiter in waiters:
        waiter.read(), waiter.read()


def in_each_database(*command):
    return [words for db in DATABASES for words in (("SELECT", db), command)]


def untimed_keys(node):
    pages = node.pipeline(in_each_database("SCAN", 0, "COUNT", 10**6, "TTL", "NO"))[1::2]
    return {key for _, keys in pages for key in keys}


def assert_equal_copies(pair):
    result = run(LAPSE, "verify", f"127.0.0.1:{pair.primary.port}", f"127.0.0.1:{pair.replica.port}")
    assert result.returncode == 0, result


@pytest.mark.parametrize("seed", SEEDS)
def test_every_key_gets_a_ttl_and_every_expiry_one_entry(start_pair, seed):
    pair = start_pair(notify_keyspace_events="Egxh", active_expire_strategy=STRATEGIES[seed % 3])
    node, draw = pair.primary, Draw(seed)
    govern(node, "out")
    listener, writer, *waiters = (node.connect() for _ in range(6))
    listener.call("PSUBSCRIBE", "__keyevent@*")
    events = []

    def hear_all(*commands):
        """Returns their replies, which are of the very moment of the last event."""
        replies = writer.pipeline([("MULTI",), *commands, ("PUBLISH", "__keyevent@mark", ""), ("EXEC",)])[-1]
        while (message := listener.read())[2] != b"__keyevent@mark":
            events.append((message[2].rsplit(b":")[-1], message[3]))
        return replies[:-1]

    for _ in range(BATCHES):
        run_batch(draw, writer, waiters, "out", "FLUSH")
        assert untimed_keys(node) <= {b"out"}
        hear_all()
    assert_equal_copies(pair)

    feeds = hear_all(*in_each_database("XRANGE", "out", "-", "+"))[1::2]
    entries = [fields for feed in feeds for _, fields in feed]
    fed = Counter(fields[1] for fields in entries)
    expired = Counter(key for event, key in events if event == b"expired")
    # A hash that loses its last fields is announced like one that loses some and is then deleted.
    emptied = Counter(a[1] for a, b in pairwise(events) if (a[0], b) == (b"hexpired", (b"del", a[1])))
    assert expired.total() > 50
    assert expired <= fed <= expired + (emptied & Counter(each[1] for each in entries if each[3] == b"hash"))
    assert node.info("stats")["expiry_feed_dropped"] == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_copies_agree_while_commands_also_flush_evict_and_spoil_the_feed(start_pair, seed):
    memory_policy = ["allkeys-lru", "volatile-ttl", "allkeys-random", "noeviction"][seed % 4]
    pair = start_pair(maxmemory_policy=memory_policy, active_expire_strategy=STRATEGIES[seed % 3])
    node, draw = pair.primary, Draw(seed)
    feed = "stream:1"
    govern(node, feed, "MAXLEN", 20)
    writer, *waiters = (node.connect() for _ in range(5))
    for _ in range(BATCHES):
        node.call("CONFIG", "SET", "maxmemory", draw.choice([0, node.info("memory")["used_memory"] - 1]))
        run_batch(draw, writer, waiters, feed)
        assert untimed_keys(node) <= {feed.encode()}
    stats = node.info("stats")
    assert stats["expiry_feed_entries"] + stats["expiry_feed_dropped"] >= stats["expired_keys"] > 20
    assert_equal_copies(pair)
    node.crash_and_start()
    await_members(node, pair.replica)
    assert_equal_copies(pair)
