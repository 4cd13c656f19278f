import random

import pytest

from harness import Error


@pytest.mark.parametrize(("count", "step"), [(0, 1), (1, 1), (40, 3), (1500, 25), (3000, 1), (60_000, 25)])
def test_sketches_count_as_redis_does_and_move_both_ways(pair, oracle, count, step):
    generator = random.Random(count)
    elements = [generator.randbytes(generator.randrange(20)) for _ in range(count)]
    adds = [("PFADD", "seen", *elements[start : start + step]) for start in range(0, count + 1, step)]
    steps = [*adds, ("PFCOUNT", "seen"), ("PFADD", "few", "a", "b"), ("PFCOUNT", "few", "seen", "none")]
    steps += [("PFMERGE", "few", "seen", "none"), ("PFCOUNT", "few")]
    assert pair.primary.pipeline(steps) == oracle.pipeline(steps)
    pair.sync()
    oracle.call("SET", "guest", pair.replica.call("GET", "seen"))
    pair.primary.call("SET", "guest", oracle.call("GET", "seen"))
    steps = [("PFCOUNT", "guest"), ("PFADD", "guest", *range(100)), ("PFCOUNT", "guest")]
    assert pair.primary.pipeline(steps) == oracle.pipeline(steps)


def test_a_dense_count_follows_every_kind_of_change(pair, oracle):
    steps = [("PFADD", "seen", *range(9000)), ("PFADD", "other", *range(5000, 20_000))]
    changes = [("PFADD", "seen", *range(-500, 0)), ("SETRANGE", "seen", 15, b"\x80" + b"\0" * 900)]
    changes += [("PFMERGE", "seen", "other"), ("COPY", "other", "seen", "REPLACE")]
    for step in steps + changes:
        assert pair.primary.call(*step) == oracle.call(*step)
        pair.sync()
        for node in pair.primary, pair.replica:
            assert node.pipeline([("PFCOUNT", "seen")] * 2) == [oracle.call("PFCOUNT", "seen")] * 2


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
        # An add reads only as far as its registers, unless it has many.
        uses = [("PFADD", "bad", *range(20)), ("PFCOUNT", "bad"), ("PFMERGE", "seen", "bad")]
        assert node.pipeline([*uses, ("MGET", "bad", "seen")]) == [error, error, error, [value, sketch]]
