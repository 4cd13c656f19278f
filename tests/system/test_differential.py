"""The same random commands go to lapse and to a real Redis. LAPSE_SEEDS=100 tries more of them."""

import os

import pytest

from generators import Draw, step
from harness import sync

SEEDS = range(int(os.environ.get("LAPSE_SEEDS", "4")))
STEPS_PER_BATCH = 50
READ_VALUE = {"string": lambda key: ("GET", key)}


class Comparison:
    def __init__(self, node, oracle, seed):
        self.draw = Draw(seed)
        self.connections = [server.connect(protocol=2 + seed % 2) for server in (node, oracle)]

    def run(self, batch_count):
        for _ in range(batch_count):
            commands = [command for _ in range(STEPS_PER_BATCH) for command in step(self.draw)]
            replies = [each.pipeline([command.words for command in commands]) for each in self.connections]
            for index, (command, ours, theirs) in enumerate(zip(commands, *replies, strict=True)):
                if not command.accepts(ours, theirs):
                    history = "\n".join(map(repr, commands[max(0, index - 15) : index + 1]))
                    pytest.fail(f"{history}\nlapse: {ours!r:.1000}\nRedis: {theirs!r:.1000}")


def contents(server):
    """Every key's type, value and deadline, by database and name."""
    found = {}
    with server.connect() as connection:
        for db in range(16):
            _, keys = connection.pipeline([("SELECT", db), ("KEYS", "*")])
            types = connection.pipeline([("TYPE", key) for key in keys])
            values = connection.pipeline(
                [READ_VALUE[kind](key) for key, kind in zip(keys, types, strict=True)]
            )
            deadlines = connection.pipeline([("PEXPIRETIME", key) for key in keys])
            found |= {(db, key): rest for key, *rest in zip(keys, types, values, deadlines, strict=True)}
            assert connection.call("DBSIZE") == len(keys)
    return found


def listen(server):
    listener = server.connect()
    listener.call("PSUBSCRIBE", "__keyevent@*")
    return listener


def events_heard(listener):
    """Up to the mark. A deadline set in the past is "expired" to lapse, and "del" to Redis."""
    events = []
    while (message := listener.read())[2] != b"__keyevent@mark":
        events.append((message[2].replace(b":expired", b":del"), message[3]))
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
            while late.info("replication")["master_link_status"] != "up":
                comparison.run(1)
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
