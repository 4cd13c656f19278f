"""What the differential test cannot reach: time, waiting, replicas, and what came after Redis 7.0."""

import pytest

from harness import NULL_ARRAY, sync, wait_for
from harness.group import await_following, take_over
from test_blocking import block, blocked_count

READ_GROUP = ("XREADGROUP", "GROUP", "g", "ann", "BLOCK", 0, "STREAMS", "s", ">")


def news(*ids):
    return [[b"s", [[each, [b"f", b"v"]] for each in ids]]]


def add(node, *ids):
    return node.pipeline([("XADD", "s", each, "f", "v") for each in ids])


def describe(node):
    """All of the stream but its layout."""
    with node.connect(protocol=3) as connection:
        full = connection.call("XINFO", "STREAM", "s", "FULL", "COUNT", 0)
    return {name: value for name, value in full.items() if not name.startswith(b"radix")}


def test_ids_come_from_the_clock_and_never_go_back(node):
    (seconds, micros), first, second = node.pipeline(
        [("MULTI",), ("TIME",), *[("XADD", "s", "*", "f", "v")] * 2, ("EXEC",)]
    )[-1]
    ms = int(seconds) * 1000 + int(micros) // 1000
    assert (first, second) == (b"%d-0" % ms, b"%d-1" % ms)
    top = 2**64 - 1
    assert add(node, f"{top - 1}-{top}", "*", f"{top}-{top}")[1] == b"%d-0" % top
    assert "exhausted" in str(add(node, "*"))


def test_an_approximate_trim_takes_whole_blocks_up_to_its_limit(node):
    add(node, *range(1, 451))
    trims = [("MAXLEN", "~", 0, "LIMIT", 199), ("MAXLEN", "~", 200), ("MINID", "~", 350), ("MINID", 350)]
    assert node.pipeline([("XTRIM", "s", *trim) for trim in trims]) == [100, 100, 100, 49]


def test_lag_is_unknown_only_while_a_deletion_lies_ahead_of_the_group(node):
    def progress():
        (group,) = describe(node)[b"groups"]
        return group[b"entries-read"], group[b"lag"]

    add(node, 1, 2, 3, 4)
    node.call("XGROUP", "CREATE", "s", "g", 0)
    assert progress() == (None, 4)
    node.call("XREADGROUP", "GROUP", "g", "ann", "COUNT", 1, "STREAMS", "s", ">")
    assert progress() == (1, 3)
    node.call("XDEL", "s", 2)
    assert progress() == (1, None)
    node.call("XTRIM", "s", "MAXLEN", 1)
    assert progress() == (1, 1)
    node.call(*READ_GROUP)
    assert progress() == (4, 0)


def test_only_entries_that_have_been_idle_long_enough_are_claimed(node):
    add(node, 1, 2)
    node.pipeline([("XGROUP", "CREATE", "s", "g", 0), READ_GROUP])
    node.call("XCLAIM", "s", "g", "ann", 0, 2, "IDLE", 10**7)
    assert [row[0] for row in node.call("XPENDING", "s", "g", "IDLE", 10**6, "-", "+", 9)] == [b"2-0"]
    assert node.call("XAUTOCLAIM", "s", "g", "bob", 10**6, 0, "JUSTID") == [b"0-0", [b"2-0"], []]
    assert node.call("XCLAIM", "s", "g", "eve", 10**6, 1, 2) == []


def test_the_keys_of_a_read_are_found_among_names_that_look_like_options(node):
    words = ("XREADGROUP", "GROUP", "streams", "streams", "NOACK", "STREAMS", "a", "streams", ">", ">")
    assert node.call("COMMAND", "GETKEYS", *words) == [b"a", b"streams"]


def test_every_reader_gets_a_new_entry_on_the_primary_and_on_a_replica(pair):
    add(pair.primary, 1)
    pair.sync()
    nodes = [pair.primary, pair.replica] * 2
    readers = [block(node, "XREAD", "BLOCK", 0, "STREAMS", "other", "s", "$", "$") for node in nodes]
    later = block(pair.replica, "XREAD", "BLOCK", 0, "STREAMS", "s", 2)
    add(pair.primary, 2)
    assert [reader.read() for reader in readers] == [news(b"2-0")] * 4
    add(pair.primary, 3)
    assert later.read() == news(b"3-0")
    assert pair.replica.call("XREAD", "STREAMS", "s", "+") == news(b"3-0")
    assert pair.replica.call("XREAD", "BLOCK", 1, "STREAMS", "s", "$") == NULL_ARRAY


def test_a_reader_outlasts_a_demotion_and_a_full_sync_but_a_consumer_does_not(start_node):
    node, primary = start_node(), start_node()
    add(primary, 1)
    node.call("XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
    reader, consumer = block(node, "XREAD", "BLOCK", 0, "STREAMS", "s", "$"), block(node, *READ_GROUP)
    node.call("REPLICAOF", "127.0.0.1", primary.port)
    assert "UNBLOCKED" in str(consumer.read())
    assert reader.read() == news(b"1-0")


def test_consumers_take_turns_and_are_served_before_the_next_command(node):
    node.call("XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
    consumers = [block(node, *READ_GROUP) for _ in range(3)]
    add(node, 1, 2, 3)
    assert [each.read() for each in consumers] == [news(b"%d-0" % number) for number in (1, 2, 3)]
    wait_for(
        lambda: b"cmdstat_xreadgroup:calls=3," in node.call("INFO", "commandstats"), "each call to count"
    )


@pytest.mark.parametrize(
    ("command", "code"),
    [
        (("DEL", "s"), "NOGROUP"),
        (("PEXPIRE", "s", 20), "NOGROUP"),
        (("RENAME", "s", "t"), "NOGROUP"),
        (("FLUSHALL",), "NOGROUP"),
        (("SWAPDB", 0, 1), "NOGROUP"),
        (("XGROUP", "DESTROY", "s", "g"), "NOGROUP"),
        (("SET", "s", "text"), "WRONGTYPE"),
    ],
)
def test_a_consumer_is_released_when_it_loses_its_group_and_a_reader_is_not(node, command, code):
    node.call("XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
    reader, consumer = block(node, "XREAD", "BLOCK", 0, "STREAMS", "s", "$"), block(node, *READ_GROUP)
    clients = node.info("clients")
    assert (clients["total_blocking_keys"], clients["total_blocking_keys_on_nokey"]) == (1, 1)
    node.call(*command)
    assert code in str(consumer.read())
    wait_for(lambda: blocked_count(node) == 1, "only the reader to wait")
    node.call("DEL", "s")
    add(node, 1)
    assert reader.read() == news(b"1-0")


def test_groups_are_the_same_after_a_snapshot_a_crash_and_a_failover(start_group):
    group = start_group()
    old, (heir, other) = group.primary, group.replicas
    ids = add(old, *["*"] * 300)
    old.call("XGROUP", "CREATE", "s", "g", 0)
    old.call("XREADGROUP", "GROUP", "g", "ann", "COUNT", 200, "STREAMS", "s", ">")
    old.call("SAVE")
    old.pipeline([("XACK", "s", "g", *ids[:50]), ("XDEL", "s", ids[60]), ("XTRIM", "s", "MAXLEN", 280)])
    old.call("XAUTOCLAIM", "s", "g", "bob", 0, 0, "COUNT", 20)
    expected = describe(old)
    assert expected[b"groups"][0][b"pel-count"] == 149
    old.kill()
    take_over(heir)
    old.start()
    await_following(heir, old, other)
    sync(heir, old, other)
    assert [describe(node) for node in (heir, old, other)] == [expected] * 3
    assert heir.call(*READ_GROUP) == news(*ids[200:])


def test_the_count_of_added_entries_stops_at_the_largest_integer(node):
    node.call("XADD", "s", 1, "f", "v")
    node.call("XSETID", "s", 1, "ENTRIESADDED", 2**63 - 1)
    node.call("XADD", "s", 2, "f", "v")
    assert node.call("RESTORE", "twin", 0, node.call("DUMP", "s")) == "OK"
    assert node.connect(protocol=3).call("XINFO", "STREAM", "twin")[b"entries-added"] == 2**63 - 1
