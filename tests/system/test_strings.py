"""What the differential test cannot show about strings: limits and exact times."""

from harness import Error

INT64_MAX = 2**63 - 1


def test_a_time_that_overflows_is_refused_and_changes_nothing(node):
    node.call("SET", "k", "safe")
    for words in [("SET", "k", "v", "PX", INT64_MAX), ("GETEX", "k", "EX", 2**62), ("EXPIRE", "k", -(2**62))]:
        assert node.call(*words) == Error(f"ERR invalid expire time in '{words[0].lower()}' command")
    assert node.pipeline([("GET", "k"), ("TTL", "k")]) == [b"safe", -1]


def test_the_latest_deadline_is_kept_exactly(node):
    node.call("SET", "k", "v", "PXAT", INT64_MAX)
    assert node.pipeline([("PEXPIRETIME", "k"), ("EXPIRETIME", "k")]) == [INT64_MAX, INT64_MAX // 1000 + 1]


def test_a_past_deadline_takes_the_old_value_with_it(node):
    node.call("SET", "k", "old")
    assert node.pipeline([("SET", "k", "new", "PXAT", 1, "GET"), ("DBSIZE",)]) == [b"old", 0]


def test_strings_and_lcs_stop_at_the_bulk_limit(start_node):
    node = start_node(proto_max_bulk_len="1mb")
    assert node.call("SETRANGE", "k", 2**20 - 1, "x") == 2**20
    assert node.call("APPEND", "k", "x") == Error(
        "ERR string exceeds maximum allowed size (proto-max-bulk-len)"
    )
    assert "LCS exceeds proto-max-bulk-len" in node.call("LCS", "k", "k").text
