"""What Redis 7.0 cannot judge about hashes. test_field_expiry.py has their fields' deadlines."""

import pytest

from harness import Error

SIZES = [20, 2000]


def fill(node, count):
    fields = {b"f%d" % i: b"%d" % i for i in range(count)}
    assert node.call("HSET", "hash", *(word for pair in fields.items() for word in pair)) == count
    return fields


@pytest.mark.parametrize("count", SIZES)
def test_a_scan_gives_each_field_once_with_or_without_its_value(node, count):
    fields = fill(node, count)
    client = node.client()
    assert sorted(client.hscan_iter("hash")) == sorted(fields.items())
    cursor, names = None, []
    while cursor != b"0":
        cursor, page = node.call("HSCAN", "hash", cursor or 0, "NOVALUES", "MATCH", "*7")
        names += page
    assert sorted(names) == sorted(name for name in fields if name.endswith(b"7"))


@pytest.mark.parametrize("count", SIZES)
def test_random_fields_are_distinct_for_a_positive_count_and_come_with_their_own_values(node, count):
    fields = fill(node, count)
    for wanted in (count // 5, count - 1, count + 1):
        drawn = node.connect(protocol=3).call("HRANDFIELD", "hash", wanted, "WITHVALUES")
        assert len(drawn) == len(dict(drawn)) == min(wanted, count)
        assert dict(drawn).items() <= fields.items()


def test_a_huge_count_is_refused_at_once(node):
    fill(node, 1)
    for count in (-(2**63), -(2**62), -(10**9)):
        assert node.call("HRANDFIELD", "hash", count).text.startswith("ERR value is out of range")
    assert node.call("HRANDFIELD", "hash", 2**63 - 1) == [b"f0"]


def test_an_infinite_increment_creates_nothing(node):
    assert node.call("HINCRBYFLOAT", "hash", "f", "inf") == Error("ERR value is NaN or Infinity")
    assert node.call("EXISTS", "hash") == 0
