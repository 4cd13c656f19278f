"""What the differential test cannot show about strings: limits and exact times."""

import random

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


def test_a_large_value_is_sent_as_it_was_when_read_whatever_follows(node):
    generator = random.Random(1)
    values = {f"k{i}": generator.randbytes(generator.choice([10, 9000, 70_000, 3 << 20])) for i in range(24)}
    node.pipeline([("SET", *pair) for pair in values.items()])
    for _ in range(12):
        steps, expected = [], []
        for key in generator.choices(list(values), k=12):
            value, new_value = values[key], generator.randbytes(9000)
            some = generator.choices(list(values), k=20) if generator.random() < 0.1 else [key, key]
            step, reply = generator.choice(
                [(("GET", key), value)] * 5
                + [(("GETRANGE", key, 1, -2), value[1:-1]), (("MGET", *some), [values[k] for k in some])]
                + [(("SET", key, new_value), "OK"), (("EVAL_RO", "return 1", 0), 1)]
            )
            if step[0] == "SET":
                values[key] = new_value
            steps.append(step)
            expected.append(reply)
        assert node.pipeline(steps) == expected


def test_a_large_value_whose_reply_is_skipped_is_not_sent(node):
    node.pipeline([("SET", "a", "a" * 20_000), ("SET", "b", "b" * 10_000)])
    connection = node.connect()
    connection.send_bytes(b"CLIENT REPLY SKIP\r\nGET a\r\nGET b\r\nCLIENT REPLY OFF\r\n")
    assert connection.read() == b"b" * 10_000
    connection.send_bytes(b"GET a\r\nCLIENT REPLY ON\r\n")
    assert connection.read() == "OK"
