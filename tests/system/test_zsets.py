"""What the differential test cannot show about sorted sets: newer replies, chance, scans and waiting."""

from collections import Counter

import pytest

from harness import NULL_ARRAY, Double, Error, sync, wait_for

BOTH_LAYOUTS = pytest.mark.parametrize("size", [20, 300])


def fill(node, size):
    """Returns the scores by member."""
    scores = {b"m%d" % n: b"%d" % n for n in range(size)}
    assert node.call("ZADD", "z", *(word for member in scores for word in (scores[member], member))) == size
    return scores


def pairs(flat):
    return list(zip(flat[::2], flat[1::2], strict=True))


def test_a_score_has_the_fewest_digits_that_read_back(node):
    node.call("ZADD", "z", "0.10", "m")
    assert node.call("ZSCORE", "z", "m") == b"0.1"
    with node.connect(protocol=3) as connection:
        assert connection.call("ZINCRBY", "z", "0.2", "m") == Double("0.30000000000000004")


@BOTH_LAYOUTS
def test_a_rank_can_come_with_its_score(node, size):
    fill(node, size)
    assert node.call("ZRANK", "z", "m3", "withscore") == [3, b"3"]
    assert node.call("ZREVRANK", "z", "m3", "WITHSCORE") == [size - 4, b"3"]
    assert node.call("ZRANK", "z", "nobody", "WITHSCORE") == NULL_ARRAY
    assert node.call("ZRANK", "z", "m3", "WITHSCORES") == Error("ERR syntax error")


@BOTH_LAYOUTS
def test_a_negative_offset_selects_nothing(node, size):
    fill(node, size)
    assert node.call("ZRANGE", "z", "-inf", "+inf", "BYSCORE", "LIMIT", -1, 5) == []


@BOTH_LAYOUTS
def test_every_member_is_drawn_about_as_often(node, size):
    scores = fill(node, size)
    distinct = node.pipeline([("ZRANDMEMBER", "z", size // 2, "WITHSCORES")] * 200)
    assert all(len(set(pairs(reply))) == size // 2 for reply in distinct)
    few = node.pipeline([("ZRANDMEMBER", "z", -size, "WITHSCORES")] * 100)
    many = [node.call("ZRANDMEMBER", "z", -100 * size, "WITHSCORES")]
    for replies in (distinct, few, many):
        counts = Counter(pair for reply in replies for pair in pairs(reply))
        assert counts.keys() == scores.items()
        assert all(35 < count < 185 for count in counts.values())


def test_a_draw_that_could_never_fit_is_refused(node):
    fill(node, 1)
    for words in [(-(2**63),), (-(2**62), "WITHSCORES"), (-(10**12),)]:
        assert node.call("ZRANDMEMBER", "z", *words).text.startswith("ERR value is out of range")
    assert node.call("ZRANDMEMBER", "z", 2**63 - 1) == [b"m0"]


@BOTH_LAYOUTS
def test_a_scan_gives_each_lasting_member_once_while_the_set_grows(node, size):
    scores = fill(node, size)
    cursor, found = b"0", []
    while True:
        cursor, words = node.call("ZSCAN", "z", cursor, "MATCH", "m1*", "COUNT", 20)
        found += pairs(words)
        if cursor == b"0":
            break
        node.call("ZADD", "z", *(word for n in range(10) for word in (n, b"%s-%d" % (cursor, n))))
    assert sorted(found) == sorted(pair for pair in scores.items() if pair[0].startswith(b"m1"))


def test_a_scan_can_leave_the_scores_out(node):
    fill(node, 2)
    assert node.call("ZSCAN", "z", 0, "NOSCORES", "COUNT", 5) == [b"0", [b"m0", b"m1"]]


def test_waiting_clients_are_served_in_order_and_the_replica_follows(pair):
    primary = pair.primary
    requests = [("BZPOPMIN", "other", "z", 0), ("BZPOPMAX", "z", 0), ("BZMPOP", 0, 1, "z", "MIN", "COUNT", 2)]
    connections = [primary.connect() for _ in requests]
    for count, (connection, words) in enumerate(zip(connections, requests, strict=True), 1):
        connection.send(*words)
        wait_for(lambda count=count: int(primary.info("clients")["blocked_clients"]) == count)
    fill(primary, 5)
    assert [connection.read() for connection in connections] == [
        [b"z", b"m0", b"0"],
        [b"z", b"m4", b"4"],
        [b"z", [[b"m1", b"1"], [b"m2", b"2"]]],
    ]
    sync(primary, pair.replica)
    assert pair.replica.call("ZRANGE", "z", 0, -1) == [b"m3"]


def test_a_wait_for_a_sorted_set_times_out(node):
    assert node.call("BZPOPMIN", "z", 0.01) == NULL_ARRAY
