import random

import pytest

from harness import Error


@pytest.mark.parametrize("count", [0, 1, 40, 1500, 60_000])
def test_sketches_count_as_redis_does_and_move_both_ways(pair, oracle, count):
    generator = random.Random(count)
    elements = [generator.randbytes(generator.randrange(20)) for _ in range(count)]
    adds = [("PFADD", "seen", *elements[start : start + 25]) for start in range(0, count + 1, 25)]
    steps = [*adds, ("PFCOUNT", "seen"), ("PFADD", "few", "a", "b"), ("PFCOUNT", "few", "seen", "none")]
    steps += [("PFMERGE", "few", "seen", "none"), ("PFCOUNT", "few")]
    assert pair.primary.pipeline(steps) == oracle.pipeline(steps)
    pair.sync()
    oracle.call("SET", "guest", pair.replica.call("GET", "seen"))
    pair.primary.call("SET", "guest", oracle.call("GET", "seen"))
    steps = [("PFCOUNT", "guest"), ("PFADD", "guest", *range(100)), ("PFCOUNT", "guest")]
    assert pair.primary.pipeline(steps) == oracle.pipeline(steps)


def test_adding_and_merging_keep_the_deadline(node):
    node.pipeline([("PFADD", "seen"), ("EXPIRE", "seen", 900), ("PFADD", "seen", "a"), ("PFMERGE", "seen")])
    assert 0 < node.call("TTL", "seen") <= 900


def test_a_string_that_is_no_sound_sketch_is_refused_and_left_alone(node):
    node.call("PFADD", "seen", "a")
    sketch = node.call("GET", "seen")
    headless = Error("WRONGTYPE Key is not a valid HyperLogLog string value.")
    corrupt = Error("INVALIDOBJ Corrupted HLL object detected")
    for value, error in [
        (b"text", headless),
        (sketch[:4] + b"\0" + sketch[5:], headless),
        (sketch[:-1], corrupt),
        (sketch + b"\x83", corrupt),
        (sketch[:16] + b"\x7f\xfe\x83", corrupt),
    ]:
        node.call("SET", "bad", value)
        uses = [("PFADD", "bad", "b"), ("PFCOUNT", "bad"), ("PFMERGE", "seen", "bad")]
        assert node.pipeline([*uses, ("MGET", "bad", "seen")]) == [error, error, error, [value, sketch]]
