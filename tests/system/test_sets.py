"""What the comparison with Redis cannot judge: chance, limits and hidden keys."""

import pytest

from harness import wait_for


@pytest.mark.parametrize("size", [20, 2000])
def test_popped_members_are_distinct_and_go_on_the_replica_too(pair, size):
    members = {b"%d" % n for n in range(size)}
    pair.primary.call("SADD", "s", *members)
    popped = [pair.primary.call("SPOP", "s"), *pair.primary.call("SPOP", "s", size // 2)]
    pair.sync()
    assert len(set(popped)) == size // 2 + 1
    assert set(pair.replica.call("SMEMBERS", "s")) == members - set(popped)
    pair.primary.pipeline([("SPOP", "s")] * (size // 2 - 1))
    assert pair.primary.call("EXISTS", "s") == 0


def test_a_scan_in_small_steps_meets_each_member_once(node):
    node.call("SADD", "s", *range(2000))
    cursor, found = node.call("SSCAN", "s", 0)
    while cursor != b"0":
        cursor, more = node.call("SSCAN", "s", cursor, "COUNT", 50)
        found += more
    assert sorted(map(int, found)) == list(range(2000))


def test_a_huge_count_is_refused_or_cut_to_the_set(node):
    node.call("SADD", "s", "a")
    assert "out of range" in node.call("SRANDMEMBER", "s", -(2**62)).text
    assert node.pipeline([("SRANDMEMBER", "s", 2**62), ("SPOP", "s", 2**62)]) == [[b"a"], [b"a"]]


def test_a_replica_combines_and_sorts_without_what_is_due(start_pair):
    pair = start_pair()
    pair.primary.pipeline(
        [
            ("MULTI",),
            ("SADD", "kept", 1, 2),
            ("SADD", "due", 2, 3),
            ("PEXPIRE", "due", 50),
            ("HSET", "h:1", "w", 9, "other", 0),
            ("HPEXPIRE", "h:1", 50, "FIELDS", 1, "w"),
            ("SET", "w:1", 9, "PX", 50),
            ("SET", "w:2", 5),
            ("CLIENT", "PAUSE", 100_000, "WRITE"),
            ("EXEC",),
        ]
    )
    pair.sync()
    wait_for(lambda: pair.replica.call("EXISTS", "w:1") == 0)
    assert pair.replica.call("DBSIZE") == 5
    assert sorted(pair.replica.call("SUNION", "kept", "due")) == [b"1", b"2"]
    assert pair.replica.call("SINTERCARD", 2, "kept", "due") == 0
    found = pair.replica.call("SORT_RO", "kept", "BY", "w:*", "GET", "#", "GET", "h:*->w")
    assert found == [b"1", None, b"2", None]


def test_command_finds_keys_after_a_count_or_an_option_as_redis_does(node, oracle):
    calls = ["SINTERCARD 2 a b LIMIT 1", "SINTERCARD 3 a b", "ZUNIONSTORE t 2 a b", "BLMPOP 0 1 a LEFT"]
    calls += ["SORT a BY store GET x STORE t STORE u", "SORT_RO a BY b", "BITOP AND t a b"]
    commands = [("COMMAND", "GETKEYS", *call.split()) for call in calls]
    assert node.pipeline(commands) == oracle.pipeline(commands)
    names = [call.split()[0] for call in calls]
    ours, theirs = (server.call("COMMAND", "INFO", *names) for server in (node, oracle))
    assert [row[:7] for row in ours] == [row[:7] for row in theirs]


@pytest.mark.parametrize("size", [15, 16, 17, 32, 112, 128])
def test_members_of_any_size_outlast_copying_and_removal_in_a_large_set(node, size):
    members = [b"%0*x" % (size, 0xA000 + number) for number in range(700)]
    node.pipeline([("SADD", "s", *members), ("COPY", "s", "t"), ("SREM", "s", *members[:300])])
    assert sorted(node.call("SMEMBERS", "s")) == members[300:]
    assert node.call("SMISMEMBER", "t", *members, members[0][:-1]) == [1] * 700 + [0]


def test_a_member_of_16_bytes_takes_no_more_room_than_a_shorter_one(node):
    for size in 15, 16:
        node.call("SADD", size, *(b"m%0*d" % (size - 1, number) for number in range(5000)))
    assert node.call("MEMORY", "USAGE", 16) < node.call("MEMORY", "USAGE", 15) + 5000 * 8
