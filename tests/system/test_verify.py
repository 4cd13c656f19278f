"""lapse verify names the keys in which a replica differs, and no others, whatever is being written."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from harness import LAPSE, run, sync, wait_for
from harness.data import fill
from harness.group import await_acknowledgements, await_members
from harness.tampering import tamper

LARGE = 8000  # So many elements are more than is read at one go.


def verify(node, *options):
    return run(LAPSE, "verify", f"127.0.0.1:{node.port}", *options)


def findings(result, replica):
    assert result.returncode == 1, result
    prefix = f"127.0.0.1:{replica.port}: "
    return {line.removeprefix(prefix) for line in result.stdout.splitlines()[:-1]}


def alter(pair, replacements):
    pair.sync()
    pair.replica.stop()
    tamper(pair.replica.directives["dir"], replacements)
    pair.replica.start()
    await_members(pair.primary, pair.replica)


def fill_large(node):
    members = [f"member-{number:06}" for number in range(LARGE)]
    paired = [word for member in members for word in (1, member)]
    node.call("RPUSH", "list", *(f"list-{member}" for member in members))
    node.call("SADD", "set", *(f"set-{member}" for member in members))
    node.call("ZADD", "zset", *paired)
    node.call("HSET", "hash", *reversed(paired))
    node.call("SET", "string", "x" * 300_000 + "string-end")


@contextmanager
def writing(node, draw_commands):
    stop = threading.Event()

    def write():
        connection, draw = node.connect(), random.Random(1)
        while not stop.is_set():
            connection.pipeline(draw_commands(draw))

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            yield
        finally:
            stop.set()
        writer.result()


def edits(draw):
    number = draw.randrange(100)
    return [
        ("LPUSH", "list", number),
        ("LSET", "list", draw.randrange(LARGE // 2), number),
        ("LPOP", "list"),
        (draw.choice(["SADD", "SREM"]), "set", number),
        ("ZINCRBY", "zset", 1, f"member-{number:06}"),
        ("HSET", "hash", number, number),
        ("HPEXPIRE", "hash", 5, "FIELDS", 1, number),
        ("SETRANGE", "string", draw.randrange(200_000), number),
    ]


def churn(draw):
    def key():
        return f"key:{draw.randrange(6000)}"

    return [
        *edits(draw),
        ("INCR", "counter"),
        ("SET", key(), "brief", "PX", 5),
        ("DEL", key()),
        ("RENAME", key(), key()),
        ("COPY", key(), key(), "DB", draw.randrange(2), "REPLACE"),
        ("MOVE", key(), 1),
        ("EXPIRE", key(), 9999),
        ("SET", "replaced", str(draw.random()) * 9000),
    ]


def test_a_busy_group_with_a_chained_replica_is_equal(pair, start_node):
    fill(pair.primary, 5000)
    fill_large(pair.primary)
    pair.sync()
    last = start_node(replicaof=("127.0.0.1", pair.replica.port))
    await_acknowledgements(pair.replica, last)
    with writing(pair.primary, churn):
        result = verify(pair.primary)
    assert (result.returncode, result.stderr) == (0, ""), result
    assert result.stdout.startswith("Equal: ")
    assert f"127.0.0.1:{last.port}" in result.stdout


def test_every_kind_of_difference_is_named(pair):
    fill(pair.primary, 100)
    pair.primary.pipeline(
        [
            ("SET", b"\x1b[2J\0", "altered-1"),
            ("SET", "timed-a", 1, "EX", 9000),
            ("SET", "timed-b", 1),
            ("SET", "typed-a", 1),
            ("SADD", "typed-b", 1),
            ("HSET", "fields", "field-a", 1, "field-b", 1),
            ("HEXPIRE", "fields", 9000, "FIELDS", 1, "field-a"),
            ("RPUSH", "order", "item-a", "item-b"),
            ("ZADD", "scores", 1, "item-a", 2, "item-b"),
            ("SELECT", 3),
            ("SET", "name-1", 1),
            ("SELECT", 0),
        ]
    )
    stems = (b"timed-", b"typed-", b"field-", b"item-")
    swaps = {stem + old: stem + new for stem in stems for old, new in [(b"a", b"b"), (b"b", b"a")]}
    alter(pair, swaps | {b"altered-1": b"altered-2", b"name-1": b"name-2"})
    assert findings(verify(pair.primary), pair.replica) == {
        r'db 0 key "\x1b[2J\x00" has another value',
        *(f'db 0 key "timed-{letter}" has another deadline' for letter in "ab"),
        *(f'db 0 key "typed-{letter}" has another type' for letter in "ab"),
        *(f'db 0 key "{key}" has another value' for key in ("fields", "order", "scores")),
        'db 3 key "name-1" is missing',
        'db 3 key "name-2" is not on the primary',
    }
    pair.replica.pipeline([("REPLICAOF", "NO", "ONE", "DETACH"), ("REPLICAOF", "127.0.0.1", pair.link.port)])
    await_acknowledgements(pair.primary, pair.replica)
    assert verify(pair.primary).returncode == 0


def test_one_altered_element_is_found_in_large_values_idle_or_busy(pair):
    fill_large(pair.primary)
    alter(pair, {b"member-007000": b"MEMBER-007000", b"string-end": b"string-END"})
    expected = {f'db 0 key "{key}" has another value' for key in ("list", "set", "zset", "hash", "string")}
    assert findings(verify(pair.primary), pair.replica) == expected
    with writing(pair.primary, edits):
        assert findings(verify(pair.primary), pair.replica) == expected


@pytest.mark.parametrize("order", [("ALL", 7, "token"), ("KEY", 7, "token", 0, "list")])
def test_a_digest_is_of_the_moment_of_its_token(node, order):
    fill(node, 500)
    node.call("RPUSH", "list", "a", "b")
    asker, digests = node.connect(), []
    writes = [("DEL", "key:1"), ("SET", "new", 1), ("RENAME", "key:2", "key:3"), ("LPOP", "list")]
    for later in ([], writes, []):
        assert asker.call("LAPSE.DIGEST", *order) == "OK"
        wait_for(lambda: asker.call("LAPSE.DIGEST", "RESULT") == "ready")
        node.pipeline([("MULTI",), ("PUBLISH", "__lapse__:verify", "token"), *later, ("EXEC",)])
        while (reply := asker.call("LAPSE.DIGEST", "RESULT")) == "scanning":
            continue
        digests.append(reply)
    assert digests[0] == digests[1] != digests[2]


def test_a_node_makes_one_digest_at_a_time_and_a_flush_ends_it(node):
    first = node.connect()
    assert first.call("LAPSE.DIGEST", "BUCKETS", 1, "token", 16384).code == "ERR"
    assert first.call("LAPSE.DIGEST", "KEY", 1, "token", 16, "key").code == "ERR"
    assert first.call("LAPSE.DIGEST", "ALL", 1, "token") == "OK"
    assert "another client" in node.call("LAPSE.DIGEST", "ALL", 1, "token").text
    node.call("FLUSHALL")
    assert first.call("LAPSE.DIGEST", "RESULT") == "overtaken"
    first.close()
    wait_for(lambda: node.call("LAPSE.DIGEST", "ALL", 1, "token") == "OK")


def test_it_says_why_it_could_not_run(pair, node, oracle):
    pair.link.stall()
    for target, cause in [
        (node, "has no replica"),
        (oracle, "not a lapse node"),
        (pair.replica, "is a replica"),
        (pair.primary, "did not get to the same place"),
    ]:
        result = verify(target, "--patience", 1)
        assert (result.returncode, result.stdout) == (2, "")
        assert cause in result.stderr


def test_it_takes_a_password_and_tls(start_node, free_port, certificates):
    ports = [free_port(), free_port()]
    secrets = {"requirepass": "secret", "masterauth": "secret"}
    primary = start_node(tls_port=ports[0], **secrets)
    sync(primary, start_node(tls_port=ports[1], replicaof=("127.0.0.1", primary.port), **secrets))
    command = [LAPSE, "verify", *(f"127.0.0.1:{port}" for port in ports), "--cacert", certificates.ca]
    command += ["--cert", certificates.client.cert, "--key", certificates.client.key]
    assert run(*command, "--password", "secret").returncode == 0
    refused = run(*command)
    assert refused.returncode == 2
    assert "NOAUTH" in refused.stderr
