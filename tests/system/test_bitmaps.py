import random

from harness import Error

BAD_OFFSET = Error("ERR bit offset is not an integer or out of range")


def test_an_offset_past_the_longest_string_is_refused_and_creates_nothing(start_node):
    node = start_node(proto_max_bulk_len="1mb")
    refused = [
        ("SETBIT", "k", 8 << 20, 1),
        ("BITFIELD", "k", "SET", "u8", 0, 1, "SET", "i64", f"#{2**58}", 1),
    ]
    assert node.pipeline([*refused, ("EXISTS", "k")]) == [BAD_OFFSET, BAD_OFFSET, 0]
    last = (8 << 20) - 1
    assert node.pipeline([("SETBIT", "k", last, 1), ("BITPOS", "k", 1), ("BITCOUNT", "k")]) == [0, last, 1]


def test_a_range_is_checked_before_its_key_is_looked_up(node):
    assert node.call("BITCOUNT", "absent", 0) == Error("ERR syntax error")
    assert node.call("BITPOS", "absent", 1, 0, 1, "NIBBLE") == Error("ERR syntax error")
    assert node.call("BITCOUNT", "absent", "x", 1) == Error("ERR value is not an integer or out of range")


def test_a_field_saturates_at_the_ends_of_64_bits(node):
    low, high = -(2**63), 2**63 - 1
    steps = ("SET", "i64", 3, low, "INCRBY", "i64", 3, low, "SET", "i64", 3, high, "INCRBY", "i64", 3, high)
    assert node.call("BITFIELD", "k", "OVERFLOW", "SAT", *steps) == [0, low, low, high]


def test_a_bit_in_a_long_string_costs_the_log_a_few_bytes(pair):
    pair.primary.call("SET", "k", b"\0" * 100_000)
    before = pair.primary.info("replication")["master_repl_offset"]
    pair.primary.call("SETBIT", "k", 400_000, 1)
    assert pair.primary.info("replication")["master_repl_offset"] - before < 1000
    pair.sync()
    assert pair.replica.call("BITPOS", "k", 1) == 400_000


def test_long_ranges_are_counted_bit_for_bit(node):
    generator = random.Random(1)
    value = generator.randbytes(700) + b"\xff" * 700
    bits = "".join(f"{byte:08b}" for byte in value)
    ranges = [sorted(generator.choices(range(len(bits)), k=2)) for _ in range(200)]
    node.call("SET", "k", value)
    counts = node.pipeline([("BITCOUNT", "k", first, last, "BIT") for first, last in ranges])
    assert counts == [bits[first : last + 1].count("1") for first, last in ranges]
