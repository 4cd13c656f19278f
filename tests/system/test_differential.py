"""The same random commands go to lapse and to a real Redis. LAPSE_SEEDS=100 tries more of them."""

import os

import pytest

from generators import MAKERS, Draw, hashes, step, streams
from harness import sync

SEEDS = range(int(os.environ.get("LAPSE_SEEDS", "2")))
STEPS_PER_BATCH = 50
# For each type: the command that reads a value, less the key, and what makes its RESP3 reply comparable.
READERS = {
    "string": (["GET"], bytes),
    "list": (["LRANGE", 0, -1], list),
    "hash": (["HGETALL"], dict),
    "set": (["SMEMBERS"], lambda members: sorted(members.items)),
    "zset": (["ZRANGE", 0, -1, "WITHSCORES"], lambda pairs: [(name, float(s.text)) for name, s in pairs]),
    "stream": (["XRANGE", "-", "+"], list),
}


class Comparison:
    def __init__(self, node, oracle, seed, makers=MAKERS):
        self.draw = Draw(seed)
        self.makers = makers
        self.connections = [server.connect(protocol=2 + seed % 2) for server in (node, oracle)]

    def run(self, batch_count):
        for _ in range(batch_count):
            commands = [command for _ in range(STEPS_PER_BATCH) for command in step(self.draw, self.makers)]
            replies = [each.pipeline([command.words for command in commands]) for each in self.connections]
            for index, (command, ours, theirs) in enumerate(zip(commands, *replies, strict=True)):
                if not command.accepts(ours, theirs):
                    history = "\n".join(map(repr, commands[max(0, index - 15) : index + 1]))
                    pytest.fail(f"{history}\nlapse: {ours!r:.1000}\nRedis: {theirs!r:.1000}")


def read_value(connection, key, kind, with_field_deadlines):
    (name, *arguments), comparable = READERS[kind]
    value = comparable(connection.call(name, key, *arguments))
    if kind == "hash" and with_field_deadlines:
        deadlines = connection.call("HPEXPIRETIME", key, "FIELDS", len(value), *value)
        return value, dict(zip(value, deadlines, strict=True))
    if kind == "stream":
        groups = [
            (each[b"name"], each[b"last-delivered-id"]) for each in connection.call("XINFO", "GROUPS", key)
        ]
        pending = [connection.call("XPENDING", key, name, "-", "+", 10**6) for name, _ in groups]
        return value, groups, list(map(streams.without_idle_times, pending))
    return value


def contents(server, with_field_deadlines=False):
    """Every key's type, value and deadline, by database and name."""
    found = {}
    with server.connect(protocol=3) as connection:
        for db in range(16):
            _, keys = connection.pipeline([("SELECT", db), ("KEYS", "*")])
            types = connection.pipeline([("TYPE", key) for key in keys])
            values = [
                read_value(connection, *typed, with_field_deadlines)
                for typed in zip(keys, types, strict=True)
            ]
            deadlines = connection.pipeline([("PEXPIRETIME", key) for key in keys])
            found |= {(db, key): rest for key, *rest in zip(keys, types, values, deadlines, strict=True)}
            assert connection.call("DBSIZE") == len(keys)
    return found


def listen(server):
    listener = server.connect()
    listener.call("PSUBSCRIBE", "__keyevent@*")
    return listener


def events_heard(listener):
    """Up to the mark. A deadline set in the past is an expiry to lapse, and a deletion to Redis."""
    events = []
    while (message := listener.read())[2] != b"__keyevent@mark":
        events.append((message[2].replace(b":expired", b":del").replace(b":hexpired", b":hdel"), message[3]))
    return events


@pytest.mark.parametrize("seed", SEEDS)
def test_replies_and_data_match_redis_on_the_primary_and_on_early_and_late_replicas(
    pair, oracle, start_node, seed
):
    comparison = Comparison(pair.primary, oracle, seed)
    late = start_node()
    replicas = [pair.replica]
    for round_number in range(10):
        if round_number == 5:
            assert late.call("REPLICAOF", "127.0.0.1", pair.primary.port) == "OK"
            replicas.append(late)
        comparison.run(10)
        sync(pair.primary, *replicas)
        expected = contents(oracle)
        for server in (pair.primary, *replicas):
            assert contents(server) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_keyspace_events_hits_and_misses_match_redis(start_pair, start_oracle, seed):
    pair = start_pair(notify_keyspace_events="EAnm")
    oracle = start_oracle(notify_keyspace_events="EAnm")
    listeners = [listen(server) for server in (pair.primary, pair.replica, oracle)]
    Comparison(pair.primary, oracle, seed).run(40)
    for server in (pair.primary, oracle):
        server.call("PUBLISH", "__keyevent@mark", "")

    on_primary, on_replica, expected = map(events_heard, listeners)
    assert len(expected) > 1000
    assert on_primary == expected
    assert on_replica == [event for event in expected if not event[0].endswith(b":keymiss")]
    for counter in ("keyspace_hits", "keyspace_misses"):
        assert pair.primary.info("stats")[counter] == oracle.info("stats")[counter]


@pytest.mark.parametrize("seed", SEEDS)
def test_field_deadlines_and_their_events_match_redis_8(start_pair, start_oracle, seed):
    oracle = start_oracle(notify_keyspace_events="EAn")
    if tuple(map(int, oracle.info("server")["redis_version"].split("."))) < (8, 8):
        pytest.skip("LAPSE_ORACLE is older than Redis 8.8")
    pair = start_pair(notify_keyspace_events="EAn")
    listeners = [listen(server) for server in (pair.primary, pair.replica, oracle)]
    comparison = Comparison(pair.primary, oracle, seed, hashes.DEADLINE_MAKERS)
    for _ in range(5):
        comparison.run(10)
        pair.sync()
        expected = contents(oracle, with_field_deadlines=True)
        for server in (pair.primary, pair.replica):
            assert contents(server, with_field_deadlines=True) == expected
    for server in (pair.primary, oracle):
        server.call("PUBLISH", "__keyevent@mark", "")

    on_primary, on_replica, expected = map(events_heard, listeners)
    assert on_primary == on_replica == expected
